import { element, setLink, setText, showEach } from "../views/dom.js";
import { COLUMNS, type Column, parseSort } from "./columns.js";
import { showCondition } from "./condition.js";
import type { Board } from "./fleet-state.js";
import type { Router } from "./router.js";

const COLUMN_LIST: Column[] = Object.values(COLUMNS);

export class BoardTable {
  private readonly headers = new Map<Column, HTMLElement>();
  readonly body: HTMLTableSectionElement;

  constructor(
    table: HTMLTableElement,
    private readonly router: Router,
  ) {
    for (const [name, column] of Object.entries(COLUMNS)) {
      const button = element("button", "", column.title);
      button.title = column.hint;
      button.addEventListener("click", () =>
        router.go({ sort: router.view.sort === name ? `-${name}` : name, page: "1" }),
      );
      const header = element("th", "", button);
      header.scope = "col";
      this.headers.set(column, header);
    }
    table.createTHead().append(element("tr", "", ...this.headers.values()));
    this.body = table.createTBody();
  }

  show(boards: Board[], nowMs: number): void {
    const sort = parseSort(this.router.view.sort);
    const isDescending = (sort.column.severity !== undefined) !== sort.isReversed;
    for (const [column, header] of this.headers) {
      header.ariaSort = column !== sort.column ? null : isDescending ? "descending" : "ascending";
    }
    showEach(this.body, boards, emptyLine, (line, board) => this.fillLine(line, board, nowMs));
  }

  private fillLine(line: HTMLTableRowElement, board: Board, nowMs: number): void {
    const { id, online, condition, auditFailures, diagnoses } = board.row;
    line.classList.toggle("muted", !online);
    COLUMN_LIST.forEach((column, index) => {
      const cell = line.cells[index];
      const [link, badge] = [cell.querySelector("a"), cell.querySelector("span")];
      if (link) setLink(link, id, this.router.link({ board: id }));
      else if (badge) showCondition(badge, condition);
      else setText(cell, column.text(board, nowMs));
      if (column === COLUMNS.audit) cell.classList.toggle("alarming", auditFailures > 0);
      if (column === COLUMNS.app) cell.classList.toggle("alarming", diagnoses.includes("throwing"));
    });
  }
}

function emptyLine(): HTMLTableRowElement {
  const cells = COLUMN_LIST.map((column) => {
    if (column === COLUMNS.id) {
      return Object.assign(element("th", "", element("a", "")), { scope: "row" });
    }
    return column === COLUMNS.status
      ? element("td", "", element("span", "badge"))
      : element("td", "");
  });
  return element("tr", "", ...cells);
}
