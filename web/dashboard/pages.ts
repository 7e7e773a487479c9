/** Switches between the fleet's page and a board's, and looks after the scroll and the focus. */
import { byId } from "../views/dom.js";

export class Pages {
  private readonly jumps = [...byId("sections").querySelectorAll("button")].map((button) => ({
    button,
    section: byId(button.dataset.section ?? ""),
  }));
  private board: string | undefined;
  private fleetScrollPx = 0;
  private fleetFocus: Element | null = null;

  constructor() {
    // The browser would restore the scroll before the page that it belongs to is drawn.
    history.scrollRestoration = "manual";
    // Buttons, because a link to a section would take the fragment from the view.
    for (const { button, section } of this.jumps) {
      section.tabIndex = -1;
      button.addEventListener("click", () => {
        section.scrollIntoView();
        section.focus({ preventScroll: true });
      });
    }
  }

  /** `board` is empty for the fleet. `draw` fills the page, once it is on show. */
  show(board: string, draw: () => void): void {
    const isFleet = board === "";
    const isTurn = board !== this.board;
    if (isTurn) {
      // Only the keyboard's focus comes back, since it holds its list still.
      if (this.board === "")
        [this.fleetScrollPx, this.fleetFocus] = [scrollY, document.querySelector(":focus-visible")];
      byId("fleet-page").hidden = byId("sections").hidden = !isFleet;
      byId("board-page").hidden = isFleet;
      const toolbar = byId(isFleet ? "fleet-toolbar" : "board-toolbar");
      toolbar.append(byId("time-controls"));
      toolbar.after(byId("passes"));
    }
    draw();
    for (const { button, section } of this.jumps) {
      button.hidden = section.closest("[hidden]") !== null;
    }
    if (isTurn && this.board !== undefined) {
      const focus = isFleet ? this.fleetFocus : byId("board-name");
      if (focus instanceof HTMLElement) focus.focus({ preventScroll: true });
      scrollTo(0, isFleet ? this.fleetScrollPx : 0);
    }
    this.board = board;
  }
}
