import { fixedRangeOf, linkTo, parseView, type View } from "./view.js";

/** Keeps the view and the browser's address in step. */
export class Router {
  view = parseView(location.hash);

  constructor(private readonly onChange: () => void) {
    addEventListener("hashchange", () => this.readAddress());
  }

  get isPaused(): boolean {
    return fixedRangeOf(this.view) !== undefined;
  }

  link(change: Partial<View>): string {
    return linkTo({ ...this.view, ...change });
  }

  go(change: Partial<View>): void {
    if (this.link(change) === this.link({})) return;
    history.pushState(null, "", this.link(change));
    this.readAddress();
  }

  /** Leaves no step for Back, which would otherwise undo typing one letter at a time. */
  amend(change: Partial<View>): void {
    history.replaceState(null, "", this.link(change));
    this.readAddress();
  }

  private readAddress(): void {
    this.view = parseView(location.hash);
    this.onChange();
  }
}
