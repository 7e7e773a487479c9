import { element, setText } from "../views/dom.js";
import { formatCount } from "../views/format.js";
import { button } from "./parts.js";

/** Goes through `count` things, one at a time. */
export class Stepper {
  readonly element: HTMLElement;
  private readonly label = element("span", "muted");
  private readonly previous = button("‹", () => this.stepTo(this.index - 1));
  private readonly next = button("›", () => this.stepTo(this.index + 1));
  private index = 0;

  constructor(
    private readonly name: string,
    private readonly count: number,
    private readonly onStep: (index: number) => void,
  ) {
    this.previous.ariaLabel = `Previous ${name.toLowerCase()}`;
    this.next.ariaLabel = `Next ${name.toLowerCase()}`;
    this.element = element("nav", "", this.previous, this.label, this.next);
  }

  stepTo(index: number): void {
    if (index < 0 || index >= this.count) return;
    this.standAt(index);
    this.onStep(index);
  }

  /** Follows a move that was made by other means. */
  standAt(index: number): void {
    this.index = index;
    setText(this.label, `${this.name} ${formatCount(index + 1)} of ${formatCount(this.count)}`);
    this.previous.ariaDisabled = String(index === 0);
    this.next.ariaDisabled = String(index === this.count - 1);
  }
}
