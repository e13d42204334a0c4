// Starts the page.

import { setUpControls } from "#controls";
import { setUpKeys } from "#keys";
import { arrive, followLink, rememberPosition } from "#navigation";

history.scrollRestoration = "manual";
addEventListener("popstate", arrive);
addEventListener("scrollend", rememberPosition);
addEventListener("click", followLink);
setUpControls();
setUpKeys();
arrive();
