// Starts the page.

import { setUpControls } from "#controls";
import { setUpKeys } from "#keys";
import { arrive, followLink, rememberPositionAtRest } from "#navigation";

history.scrollRestoration = "manual";
addEventListener("popstate", arrive);
for (const type of ["scroll", "click", "keydown"]) addEventListener(type, rememberPositionAtRest);
addEventListener("click", followLink);
setUpControls();
setUpKeys();
arrive();
