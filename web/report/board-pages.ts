/** Shows what boards own a page at a time, worst board first, and turns to a board that is picked. */
import { element } from "../views/dom.js";
import { Pager } from "./pager.js";
import type { RunView } from "./run-view.js";

export function worstFirst<Item extends { node: string }>(items: Item[], view: RunView): Item[] {
  const ranks = new Map(view.run.boards.items.map(({ id }, rank) => [id, rank]));
  const rankOf = ({ node }: Item): number => ranks.get(node) ?? ranks.size;
  return items.toSorted((a, b) => rankOf(a) - rankOf(b));
}

export function boardFilter(label: string, onInput: () => void): HTMLInputElement {
  const filter = element("input", "");
  Object.assign(filter, { type: "search", placeholder: label, ariaLabel: label });
  filter.addEventListener("input", onInput);
  return filter;
}

/** Returns the controls. */
export function boardPages<Item extends { node: string }>(
  view: RunView,
  items: Item[],
  { size, label }: { size: number; label: string },
  onPage: (items: Item[]) => void,
): HTMLElement {
  const sorted = worstFirst(items, view);
  const pager = new Pager(size, onPage);
  const filter = boardFilter(label, () => {
    const wanted = filter.value.trim().toLowerCase();
    pager.show(sorted.filter(({ node }) => node.toLowerCase().includes(wanted)));
  });
  view.on("focus", (id) => {
    const index = sorted.findIndex(({ node }) => node === id);
    if (index < 0) return;
    filter.value = "";
    pager.show(sorted, index);
  });
  pager.show(sorted);
  const controls = element("div", "toolbar", filter, pager.element);
  controls.hidden = items.length <= size;
  return controls;
}
