import { NAME_LENGTH_MAX } from "../../firmware/core/limits.js";
import { type KeyPath, refuse } from "../../input/problem.js";
import { didYouMean } from "../../input/nearest.js";
import { findProfile } from "../../toolchain/boards/profiles.js";
import { chipOf } from "../../toolchain/boards/chips.js";
import { describeMisuse } from "../../toolchain/boards/pin-rules.js";
import type { PinUse } from "../../toolchain/boards/pinouts.js";
import { BOARDS_MAX } from "./limits.js";
import type { ParsedNode } from "./schema.js";

export function namesOf({ id, count }: ParsedNode): string[] {
  return count === undefined ? [id] : Array.from({ length: count }, (_, at) => `${id}${at + 1}`);
}

/** The names by which inputs, wires and faults may refer to boards. */
export class Roster {
  private readonly everyId: string[] = [];
  private readonly idsByName = new Map<string, string[]>();
  private readonly boardById = new Map<string, string>();

  constructor(entries: ParsedNode[]) {
    const total = entries.reduce((sum, entry) => sum + (entry.count ?? 1), 0);
    if (total > BOARDS_MAX) {
      refuse(["nodes"], `A scenario may have at most ${BOARDS_MAX} boards, not ${total}`);
    }
    for (const [index, entry] of entries.entries()) {
      const path = ["nodes", index, "id"];
      const ids = namesOf(entry);
      for (const id of ids) {
        this.add(id, [id], path);
        this.boardById.set(id, entry.board);
      }
      if (entry.count !== undefined) this.add(entry.id, ids, path);
      this.everyId.push(...ids);
    }
  }

  /** The boards that a name stands for. No name means all of them. */
  find(name: string | undefined, path: KeyPath): string[] {
    if (name === undefined) return this.everyId;
    const ids = this.idsByName.get(name);
    return ids ?? refuse(path, `Unknown node "${name}".${didYouMean(name, this.idsByName.keys())}`);
  }

  /** Driving a pin that is not there would do nothing, and say nothing. */
  checkPin(ids: string[], pin: string, path: KeyPath, use?: PinUse): void {
    const misuse = this.misusesOf(ids, pin, use).find(Boolean);
    if (misuse) refuse(path, misuse);
  }

  /** In a mixed fleet, an expectation may be meant for some of the boards. */
  checkSomeOutput(ids: string[], pin: string, path: KeyPath): void {
    const misuses = this.misusesOf(ids, pin, "write");
    if (misuses.every(Boolean)) refuse(path, misuses[0] as string);
  }

  private misusesOf(ids: string[], pin: string, use?: PinUse): (string | undefined)[] {
    const boards = new Set(ids.map((id) => this.boardById.get(id) as string));
    return [...boards].map((board) => describeMisuse(chipOf(findProfile(board)), pin, use));
  }

  private add(name: string, ids: string[], path: KeyPath): void {
    if (this.idsByName.has(name)) refuse(path, `Two nodes are named "${name}"`);
    if (name.length > NAME_LENGTH_MAX)
      refuse(path, `"${name}" is over ${NAME_LENGTH_MAX} characters`);
    this.idsByName.set(name, ids);
  }
}
