import { element, setText } from "../views/dom.js";
import type { Tile } from "./summary.js";

export function showTiles(list: HTMLElement, tiles: Tile[]): void {
  tiles.forEach(({ title, value, detail, tone }, index) => {
    const tile = list.children[index] ?? list.appendChild(emptyTile());
    tile.setAttribute("data-tone", tone);
    [title, value, detail].forEach((text, part) => setText(tile.children[part], text));
  });
}

function emptyTile(): HTMLElement {
  const parts = [element("dt", "muted"), element("dd", "value"), element("dd", "muted")];
  return element("div", "panel tile", ...parts);
}
