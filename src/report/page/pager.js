// Shows a stretch of a long list, so that the page stays quick however long the list is.

import { button, element, fill, goTo, number } from "#elements";
import { layout } from "#layout";

export const PAGE_SIZE = 50;

export class Pager {
  /** `makeCard` turns an item into a `details` element, which may be under a heading. */
  constructor(container, firstPageSize, makeCard) {
    this.id = container.id;
    this.firstPageSize = firstPageSize;
    this.makeCard = makeCard;
    this.cards = element("div", { class: "cards" });
    this.earlier = button({ class: "earlier" }, "", () => goTo(this.reveal(this.start - 1)));
    this.more = button({ class: "more" }, "", () => this.reveal(this.end).focus());
    container.append(this.earlier, this.cards, this.more);
  }

  /** Shows the stretch that the layout has for this list, or else its first page. */
  show(items) {
    this.items = items;
    this.showRange(...(layout.ranges.get(this.id) ?? [0]));
  }

  /** Shows the items from `start` up to, but without, `end`. */
  showRange(start, end = start + this.firstPageSize) {
    this.end = Math.min(end, this.items.length);
    this.start = Math.min(start, this.end);
    fill(this.cards, this.makeCards(this.start, this.end));
    this.noteRange();
  }

  /** Makes sure that an item is on the page, and returns its summary. */
  reveal(index) {
    if (index < this.start - 1 || index > this.end) {
      this.showRange(index - (index % this.firstPageSize));
    } else if (index === this.end) {
      this.end = Math.min(index + PAGE_SIZE, this.items.length);
      this.cards.append(...this.makeCards(index, this.end));
    } else if (index === this.start - 1) {
      this.start = Math.max(this.start - PAGE_SIZE, 0);
      this.cards.prepend(...this.makeCards(this.start, index + 1));
    }
    this.noteRange();
    return this.cards.children[index - this.start].querySelector("summary");
  }

  makeCards(start, end) {
    return this.items.slice(start, end).map((item, index) => this.makeCard(item, start + index));
  }

  noteRange() {
    layout.ranges.set(this.id, [this.start, this.end]);
    const left = this.items.length - this.end;
    this.earlier.hidden = this.start === 0;
    this.earlier.textContent = `Show earlier (${number(this.start)} above)`;
    this.more.hidden = left === 0;
    this.more.textContent = `Show more (${number(left)} left)`;
  }
}
