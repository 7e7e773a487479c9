import { element, setText } from "../views/dom.js";
import { formatCount } from "../views/format.js";
import { button } from "./parts.js";

/** Shows a list a page at a time, so that its length never slows the report. */
export class Pager<Item> {
  private readonly label = element("span", "muted");
  private readonly previous = button("‹", () => this.turnTo(this.first - this.size));
  private readonly next = button("›", () => this.turnTo(this.first + this.size));
  readonly element = element("nav", "", this.previous, this.label, this.next);
  private items: Item[] = [];
  private first = 0;

  constructor(
    private readonly size: number,
    private readonly onPage: (items: Item[]) => void,
  ) {
    this.previous.ariaLabel = "Previous page";
    this.next.ariaLabel = "Next page";
  }

  /** Opens at the page that holds the item at `index`. */
  show(items: Item[], index = 0): void {
    this.showFrom(items, index - (index % this.size));
  }

  /** Opens with the item at `first` on top, unless all fit one page. */
  showFrom(items: Item[], first: number): void {
    this.items = items;
    this.first = 0;
    this.turnTo(items.length > this.size ? first : 0);
  }

  private turnTo(first: number): void {
    const { items, size } = this;
    if (first < items.length) this.first = Math.max(first, 0);
    const end = Math.min(this.first + size, items.length);
    const [from, to, total] = [this.first + 1, end, items.length].map((each) => formatCount(each));
    setText(this.label, `${from}–${to} of ${total}`);
    this.element.hidden = items.length <= size;
    this.previous.ariaDisabled = String(this.first === 0);
    this.next.ariaDisabled = String(end === items.length);
    this.onPage(items.slice(this.first, end));
  }
}
