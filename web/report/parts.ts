/** The small pieces that sections are made of. */
import type { Excerpt } from "../../sim/results/report/page-data.js";
import { element } from "../views/dom.js";
import { formatCount } from "../views/format.js";

export type Content = Node | string;

export function section(
  id: string,
  title: string,
  aside: Content,
  ...body: Content[]
): HTMLElement {
  const heading = element("div", "section-title", element("h2", "", title), aside);
  return Object.assign(element("section", "", heading, ...body), { id, ariaLabel: title });
}

export function button(text: string, onClick: () => void, className = ""): HTMLButtonElement {
  const created = element("button", className, text);
  created.addEventListener("click", onClick);
  return created;
}

export function note(text: string): HTMLElement {
  return element("p", "note", text);
}

export function leftOut({ items, total }: Excerpt<unknown>, which: string): Content {
  if (items.length === total) return "";
  return note(
    `This file holds the ${formatCount(items.length)} ${which} of ${formatCount(total)}.`,
  );
}
