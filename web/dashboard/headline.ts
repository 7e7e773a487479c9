import { element, setText } from "../views/dom.js";
import type { Tile } from "./summary.js";

export function showTiles(list: HTMLElement, tiles: Tile[]): void {
  tiles.forEach(({ title, value, detail, tone }, index) => {
    const tile = list.children[index] ?? list.appendChild(emptyTile());
    tile.setAttribute("data-tone", tone);
    [title, value, detail].forEach((text, part) => setText(tile.children[part], text));
  });
}

export function showNotices(container: HTMLElement, notices: string[]): void {
  // It is a live region: a screen reader would repeat notices that were written again.
  if (container.textContent === notices.join("")) return;
  container.replaceChildren(...notices.map((text) => element("p", "notice", text)));
}

function emptyTile(): HTMLElement {
  const parts = [element("dt", "muted"), element("dd", "value"), element("dd", "muted")];
  return element("div", "panel tile", ...parts);
}
