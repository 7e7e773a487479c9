import type { NodeRow } from "../../gateway/services/node-row.js";
import { element, setText } from "../views/dom.js";
import { COLUMNS, type Column, type Sort } from "./columns.js";
import { conditionOf, showCondition } from "./condition.js";

const COLUMN_LIST: Column[] = Object.values(COLUMNS);

export class BoardTable {
  private readonly headers = new Map<Column, HTMLElement>();
  private readonly body: HTMLTableSectionElement;

  constructor(table: HTMLTableElement, onSort: (column: Column) => void) {
    for (const column of COLUMN_LIST) {
      const button = element("button", "", column.title);
      button.title = column.hint;
      button.addEventListener("click", () => onSort(column));
      const header = element("th", "", button);
      header.scope = "col";
      this.headers.set(column, header);
    }
    table.createTHead().append(element("tr", "", ...this.headers.values()));
    this.body = table.createTBody();
  }

  show(rows: NodeRow[], sort: Sort, nowMs: number): void {
    const isDescending = (sort.column.severity !== undefined) !== sort.isReversed;
    for (const [column, header] of this.headers) {
      header.ariaSort = column !== sort.column ? null : isDescending ? "descending" : "ascending";
    }
    while (this.body.rows.length > rows.length) this.body.deleteRow(-1);
    while (this.body.rows.length < rows.length) this.body.append(emptyLine());
    rows.forEach((row, index) => fillLine(this.body.rows[index], row, nowMs));
  }
}

function emptyLine(): HTMLElement {
  const cells = COLUMN_LIST.map((column) => {
    if (column === COLUMNS.id) return Object.assign(element("th", ""), { scope: "row" });
    return column === COLUMNS.status
      ? element("td", "", element("span", "badge"))
      : element("td", "");
  });
  return element("tr", "", ...cells);
}

function fillLine(line: HTMLTableRowElement, row: NodeRow, nowMs: number): void {
  line.classList.toggle("muted", !row.online);
  COLUMN_LIST.forEach((column, index) => {
    const cell = line.cells[index];
    const badge = cell.querySelector("span");
    if (badge) showCondition(badge, conditionOf(row, nowMs));
    else setText(cell, column.text(row, nowMs));
    if (column === COLUMNS.audit) cell.classList.toggle("alarming", row.auditFailures > 0);
  });
}
