import { element, setText, showEach } from "../views/dom.js";
import type { Tile } from "./summary.js";

export function showTiles(list: HTMLElement, tiles: Tile[]): void {
  showEach(list, tiles, emptyTile, (tile, { title, value, detail, tone }) => {
    tile.dataset.tone = tone;
    [title, value, detail].forEach((text, part) => setText(tile.children[part], text));
  });
}

function emptyTile(): HTMLElement {
  const parts = [element("dt", "muted"), element("dd", "value"), element("dd", "muted")];
  return element("div", "panel tile", ...parts);
}
