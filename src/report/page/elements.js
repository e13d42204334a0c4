// Building elements and words. Names and llc's output reach the page only as text nodes.

export const byId = (id) => document.getElementById(id);
export const number = (value) => value.toLocaleString("en");
export const signed = (value) => (value > 0 ? "+" : value < 0 ? "−" : "") + number(Math.abs(value));
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const fromTo = (before, after) => `${number(before)} → ${number(after)}`;
export const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
export const place = (path, line) => (line ? `${path}:${line}` : path);

/** Replaces a node's children with nodes, texts and lists of them. Null and false are left out. */
export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child);
  }
  return node;
}

export function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, children);
}

export const span = (className, ...children) => element("span", { class: className }, children);

export function button(attributes, label, onClick) {
  const node = element("button", attributes, label);
  node.addEventListener("click", onClick);
  return node;
}

/** A `details` element whose content is made when it first opens. */
export function disclosure(className, summary, isOpen, makeContent) {
  const details = element("details", { class: className }, element("summary", {}, summary));
  const addContent = () => {
    if (details.open && details.children.length === 1) {
      details.append(element("div", {}, makeContent()));
    }
  };
  details.open = isOpen;
  details.addEventListener("toggle", addContent);
  addContent();
  return details;
}

/** A map from each key to its items. An item can have several keys. */
export function groupBy(items, keysOf) {
  const groups = new Map();
  for (const item of items) {
    for (const key of keysOf(item)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(item);
    }
  }
  return groups;
}

/** Scrolls a node to just below the bar, and lets the keyboard go on from there. */
export function goTo(node) {
  node.focus({ preventScroll: true });
  node.scrollIntoView();
}

export function goToSection(id) {
  goTo(byId(`${id}-title`));
}

export const topOf = (node) => node.getBoundingClientRect().top;
