// Shows a stretch of a long list, so that the page stays quick however long the list is.

import { button, element, fill, goTo, number } from "#elements";

export const PAGE_SIZE = 50;

export class Pager {
  /** `makeCard` turns an item into a `details` element. */
  constructor(container, firstPageSize, makeCard) {
    this.firstPageSize = firstPageSize;
    this.makeCard = makeCard;
    this.cards = element("div", { class: "cards" });
    this.earlier = button({ class: "earlier" }, "", () => goTo(this.reveal(this.start - 1)));
    this.more = button({ class: "more" }, "", () => this.reveal(this.end).focus());
    container.append(this.earlier, this.cards, this.more);
  }

  /** Shows the items from `start` up to, but without, `end`. */
  show(items, start = 0, end = start + this.firstPageSize) {
    this.items = items;
    this.end = Math.min(end, items.length);
    this.start = Math.min(start, this.end);
    fill(this.cards, this.makeCards(this.start, this.end));
    this.labelButtons();
  }

  /** Makes sure that an item is on the page, and returns its summary. */
  reveal(index) {
    if (index < this.start - 1 || index > this.end) {
      this.show(this.items, index - (index % this.firstPageSize));
    } else if (index === this.end) {
      this.end = Math.min(index + PAGE_SIZE, this.items.length);
      this.cards.append(...this.makeCards(index, this.end));
    } else if (index === this.start - 1) {
      this.start = Math.max(this.start - PAGE_SIZE, 0);
      this.cards.prepend(...this.makeCards(this.start, index + 1));
    }
    this.labelButtons();
    return this.cards.children[index - this.start].firstElementChild;
  }

  makeCards(start, end) {
    return this.items.slice(start, end).map((item, index) => this.makeCard(item, start + index));
  }

  labelButtons() {
    const left = this.items.length - this.end;
    this.earlier.hidden = this.start === 0;
    this.earlier.textContent = `Show earlier (${number(this.start)} above)`;
    this.more.hidden = left === 0;
    this.more.textContent = `Show more (${number(left)} left)`;
  }
}
