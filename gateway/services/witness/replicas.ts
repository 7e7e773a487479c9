/** The replicas of one group. */
import type { Group } from "./group.js";
import type { Outgoing } from "./outgoing.js";
import type { Changes, Command } from "./rows.js";
import type { Seat } from "./seat.js";

export class Replicas {
  constructor(_group: Group, _rows: Map<string, unknown>, _changes: Changes) {}

  get isVacant(): boolean {
    return true;
  }

  refusalOf(_command: Command): string | undefined {
    return "log full";
  }

  append(_command: Command): void {}

  receive(_seat: Seat, _fields: unknown[], _nowMs: number): boolean {
    return false;
  }

  sweep(_nowMs: number): void {}

  noteRestore(_nowMs: number): void {}

  markWrite(): () => void {
    return () => {};
  }

  takeMessages(_nowMs: number): Outgoing[] {
    return [];
  }
}
