// Building elements and words. Names and llc's output reach the page only as text nodes.

import { layout } from "#layout";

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
export function disclosure(id, className, summary, startsOpen, makeContent) {
  const attributes = { "class": className, "data-id": id };
  const details = element("details", attributes, element("summary", {}, summary));
  const addContent = () => {
    if (details.open && details.children.length === 1) {
      details.append(element("div", {}, makeContent()));
    }
  };
  details.open = layout.opened.get(id) ?? startsOpen;
  details.addEventListener("toggle", () => {
    if (!details.isConnected) return;
    if (details.open === startsOpen) layout.opened.delete(id);
    else layout.opened.set(id, details.open);
    addContent();
  });
  addContent();
  return details;
}

/** The first card of a group, with the group's heading. */
export function underHeading(heading, card) {
  return element("div", { class: "group-start" }, element("h3", { class: "group" }, heading), card);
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
