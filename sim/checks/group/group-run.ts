/** What a run's group members share. It exists only once a board has joined a group. */
import type { BootRow } from "../../../gateway/services/witness/seat.js";
import type { Write } from "../../../gateway/services/witness/witness.js";
import { isLua } from "../../scenario/lua-apps.js";
import { calmAt } from "../common/calm.js";
import { Ledger } from "./ledger.js";
import type { MemberWatch } from "./member-watch.js";
import { ACROSS_LANGUAGES, AS_WRITTEN, type Spelling } from "./spelling.js";
import type { Trial } from "../common/check.js";

const CHECK_PERIOD_MS = 1000;

export type GroupTrial = Trial<"exclusion" | "agreement" | "progress">;

export class GroupRun {
  readonly members = new Set<MemberWatch>();
  private readonly ledgers = new Map<string, Ledger>();
  private readonly spelling: Spelling;

  constructor(readonly trial: GroupTrial) {
    const { queue, scenario } = trial.world;
    const isMixed = scenario.nodes.some(isLua) && !scenario.nodes.every(isLua);
    this.spelling = isMixed ? ACROSS_LANGUAGES : AS_WRITTEN;
    queue.every(CHECK_PERIOD_MS, () => {
      const calm = calmAt(scenario.faults, queue.nowMs);
      // That reads `held()` on a board to which nothing has happened.
      for (const { node } of this.members) node.catchUp();
      for (const member of this.members) member.checkProgress(calm);
    });
  }

  ledger(group: string): Ledger {
    if (!this.ledgers.has(group)) this.ledgers.set(group, new Ledger(this.spelling));
    return this.ledgers.get(group) as Ledger;
  }

  /** A write lists new entries in the order of the log. */
  stored(write: Write): void {
    for (const [key, json] of write) {
      const [group, kind, name] = key.split("/");
      const ledger = this.ledger(group);
      if (kind === "request" && json) ledger.requests.set(name, JSON.parse(json));
      else if (kind === "request") ledger.requests.delete(name);
      if (kind !== "boot" || json === undefined) continue;
      if ((JSON.parse(json) as BootRow).isMember) ledger.seated.add(name);
      else ledger.seated.delete(name);
    }
  }
}
