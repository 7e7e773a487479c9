/** Flags that name some of a bench's boards. */
import { describeUnknown } from "../../input/fields.js";
import { InputError } from "../../input/input-error.js";
import type { BenchNode } from "./types.js";

/** Those that `--only` names, or all without it. */
export function chooseNodes(nodes: BenchNode[], only: string[] | undefined): BenchNode[] {
  checkIds("--only", only ?? [], nodes);
  return nodes.filter(({ id }) => only?.includes(id) ?? true);
}

export function checkIds(flag: string, given: (string | undefined)[], nodes: BenchNode[]): void {
  const ids = nodes.map(({ id }) => id);
  const stranger = given.find((id) => id !== undefined && !ids.includes(id));
  if (stranger !== undefined) {
    throw new InputError(`${flag}: ${describeUnknown("board", stranger, ids)}`);
  }
}
