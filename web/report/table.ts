import { element } from "../views/dom.js";
import { Pager } from "./pager.js";
import { button, type Content, section } from "./parts.js";

const ROWS_PER_PAGE = 12;

export interface Column<Row> {
  title: string;
  cell: (row: Row) => Content;
  /** Makes it a column of figures, which sorts by this, largest first. */
  figure?: (row: Row) => number;
  /** Long text, which takes the spare width and wraps. */
  wraps?: boolean;
}

export function tableSection<Row>(...table: Parameters<typeof pagedTable<Row>>): HTMLElement {
  return pagedTable(...table).element;
}

export function pagedTable<Row>(
  id: string,
  title: string,
  columns: Column<Row>[],
  rows: Row[],
  ...notes: Content[]
): { element: HTMLElement; pager: Pager<Row> } {
  const classOf = ({ figure, wraps }: Column<Row>): string =>
    figure ? "figure" : wraps ? "wraps" : "";
  const cellOf = (column: Column<Row>, row: Row): HTMLElement => {
    const cell = element("td", classOf(column), column.cell(row));
    // For a narrow screen, which shows no header.
    cell.dataset.title = column.title;
    return cell;
  };
  const line = (row: Row): HTMLElement =>
    element("tr", "", ...columns.map((column) => cellOf(column, row)));
  const body = element("tbody", "");
  const pager = new Pager<Row>(ROWS_PER_PAGE, (page) => body.replaceChildren(...page.map(line)));

  const sortBy = (header: HTMLElement, figure: (row: Row) => number): void => {
    const sign = header.ariaSort === "descending" ? 1 : -1;
    for (const each of headers) each.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    pager.show(rows.toSorted((a, b) => sign * (figure(a) - figure(b))));
  };
  const headers = columns.map((column) => {
    const { figure } = column;
    const header = Object.assign(element("th", classOf(column)), { scope: "col" });
    header.append(figure ? button(column.title, () => sortBy(header, figure)) : column.title);
    return header;
  });

  pager.show(rows);
  const table = element("table", "", element("thead", "", element("tr", "", ...headers)), body);
  const controls = element("div", "toolbar", pager.element);
  const panel = element("div", "panel scroller", table);
  return { element: section(id, title, controls, panel, ...notes), pager };
}
