/** What a run's group members share. It exists only once a board has joined a group. */
import { MEMBER_TOPIC } from "../../../firmware/core/group/wire.js";
import type { Write } from "../../../gateway/services/witness/witness.js";
import type { Message } from "../../engine/broker.js";
import type { VirtualNode } from "../../engine/virtual-node.js";
import { isLua } from "../../scenario/lua-apps.js";
import type { Restore } from "../../scenario/types.js";
import { calmAt } from "../common/calm.js";
import { Ledger, type RowChange } from "./ledger.js";
import type { MemberWatch } from "./member-watch.js";
import { type Spelling, spellingFor } from "./spelling.js";
import type { Trial } from "../common/check.js";

const CHECK_PERIOD_MS = 1000;

export type GroupTrial = Trial<"exclusion" | "agreement" | "progress">;

export class GroupRun {
  readonly members = new Set<MemberWatch>();
  private readonly ledgers = new Map<string, Ledger>();
  private readonly spelling: Spelling;
  private readonly backups = new Map<Restore, Map<Ledger, (isDateStale: boolean) => void>>();
  private hasRestored = false;

  /** What the gateway alone does wrong is put down to `first`, the first member. */
  constructor(
    readonly trial: GroupTrial,
    private readonly first: VirtualNode,
  ) {
    const { queue, scenario } = trial.world;
    this.spelling = spellingFor(scenario.nodes.some(isLua));
    queue.every(CHECK_PERIOD_MS, () => {
      const calm = calmAt(scenario.faults, queue.nowMs);
      // That reads `held()` on a board to which nothing has happened.
      for (const { node } of this.members) node.catchUp();
      for (const member of this.members) member.checkWaits(calm);
    });
  }

  ledger(group: string): Ledger {
    if (!this.ledgers.has(group)) this.ledgers.set(group, this.newLedger());
    return this.ledgers.get(group) as Ledger;
  }

  stored(write: Write): void {
    const byGroup = new Map<string, RowChange[]>();
    for (const [key, json] of write) {
      const [group, kind, ...name] = key.split("/");
      const changes = byGroup.get(group) ?? [];
      changes.push([kind, name.join("/"), json && JSON.parse(json)]);
      byGroup.set(group, changes);
    }
    const { nowMs } = this.trial.world.queue;
    for (const [group, changes] of byGroup) this.ledger(group).stored(changes, nowMs);
  }

  copied(backup: Restore): void {
    this.backups.set(
      backup,
      new Map([...this.ledgers.values()].map((each) => [each, each.copy()])),
    );
  }

  restored(backup: Restore): void {
    const copies = this.backups.get(backup);
    const isDateStale = this.trial.world.gateway.host.hasGoneBack;
    for (const ledger of this.ledgers.values()) (copies?.get(ledger) ?? ledger.blank)(isDateStale);
    this.backups.delete(backup);
    this.hasRestored = true;
  }

  published({ id }: VirtualNode, { topic, payload }: Message): void {
    const { gateway, queue } = this.trial.world;
    if (!this.hasRestored || !gateway.isRunning || !topic.endsWith(MEMBER_TOPIC + id)) return;
    const [, group, boot] = /^\[\d+,"([\w-]+)",(\d+),0,/.exec(payload) ?? [];
    this.ledgers.get(group)?.floors.heard(`${id} ${boot}`, queue.nowMs);
  }

  private newLedger(): Ledger {
    const { world, violate } = this.trial;
    return new Ledger(this.spelling, (message) =>
      violate("agreement", this.first, message, world.queue.nowMs),
    );
  }
}
