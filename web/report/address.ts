/** The run, board and moment on show, as the page's fragment: `#run=2&board=lamp5&at=2400.108`. */

export interface Address {
  /** Its place in the list, from 0. */
  run?: number;
  board?: string;
  atMs?: number;
}

/** Lets Back, Forward and a pasted link call `show`. Returns how to add a step to the history. */
export function followAddress(show: (address: Address) => void): (address: Address) => void {
  let shown: string | undefined;
  const follow = (): void => {
    if (location.hash === shown) return;
    shown = location.hash;
    show(parse(shown));
  };
  addEventListener("hashchange", follow);
  queueMicrotask(follow);
  return (address) => {
    location.hash = format(address);
    shown = location.hash;
  };
}

function format({ run = 0, board, atMs }: Address): string {
  const fields = new URLSearchParams({ run: String(run + 1) });
  if (board !== undefined) fields.set("board", board);
  if (atMs !== undefined) fields.set("at", String(Math.round(atMs) / 1000));
  return String(fields);
}

function parse(hash: string): Address {
  const fields = new URLSearchParams(hash.slice(1));
  const [run, atS] = ["run", "at"].map((name) => Number.parseFloat(fields.get(name) ?? ""));
  return {
    run: run >= 1 ? run - 1 : undefined,
    board: fields.get("board") ?? undefined,
    atMs: Number.isFinite(atS) ? atS * 1000 : undefined,
  };
}
