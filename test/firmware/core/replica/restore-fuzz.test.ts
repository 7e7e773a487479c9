/**
 * Seeded runs of restores, card images, restarts, reboots and cuts. Every acknowledged command ends
 * in the state once, or its loss was reported. RESTORE_SEEDS=1000 or 501-1000 runs more.
 */
import { expect, test } from "vitest";
import { Random } from "../../../../sim/physics/random.js";
import { Rig } from "../group/rig.js";
import { type Keeper, keep, summaryOf } from "./keeper.js";

const [LAST_SEED, FIRST_SEED = 1] = (process.env.RESTORE_SEEDS ?? "60")
  .split("-")
  .map(Number)
  .reverse();
const STEPS = 90;
const IDS = ["a", "b", "c"];
const LEASE_MS = 4000;

const commandsIn = (state: unknown) => String(state).split(" ").slice(0, -1).map(Number);

class Run {
  readonly rig = new Rig();
  readonly keepers = IDS.map((id) => this.boot(id));
  /** By command, how many events there had been when it was acknowledged. */
  readonly acknowledged = new Map<number, number>();
  readonly refused: number[] = [];
  /** Each restore, and each time that an app was told of a loss that the operator could see too. */
  readonly events: { toldId?: string; isImage?: boolean }[] = [];
  /** The commands that each boot had read at a restore. */
  readonly memories = new Map<Keeper, number[]>();
  private readonly backups: Map<string, string>[] = [];
  private readonly random: Random;
  /** One notice can cover any loss, so most runs go without some of the faults that bring one. */
  private readonly hasReboots: boolean;
  private restoresLeft: number;

  constructor(seed: number) {
    this.random = Random.fromSeed(seed);
    this.hasReboots = this.below(2) === 0;
    this.restoresLeft = [1, 1, 2, STEPS][this.below(4)];
    // The backups know every member.
    this.submit(this.keepers[0], 0);
    this.rig.wait(LEASE_MS);
    this.backups.push(new Map(this.rig.disk));
    for (let step = 1; step <= STEPS; step++) this.step(step);
    for (const { member } of this.keepers) member.cutOff(false);
    for (let round = 0; round < 4; round++) this.wait(20_000);
  }

  boot(id: string): Keeper {
    const reducer = (state: string, command: number) => `${state}${command} `;
    const keeper = keep(this.rig.join(id, { leaseMs: LEASE_MS }), { initial: "", reducer });
    keeper.on("error", (error) => {
      const troubles = summaryOf(this.rig)?.troubles ?? [];
      if (troubles.some(({ kind, text }) => kind === "commands-lost" && text === error))
        this.events.push({ toldId: id });
    });
    return keeper;
  }

  private below(count: number) {
    return Math.floor(this.random.between(0, count));
  }

  private step(step: number) {
    const { rig, keepers } = this;
    const [draw, at] = [this.below(100), this.below(IDS.length)];
    const { member } = keepers[at];
    if (draw < 34) this.submit(keepers[at], step);
    else if (draw < 56) this.wait(this.below(2 * LEASE_MS));
    else if (draw < 62) member.cutOff();
    else if (draw < 65) member.hears = false;
    else if (draw < 78) member.cutOff(false);
    else if (draw < 85) rig.restartGateway(this.below(2) ? "whole" : "unknown");
    else if (draw < 86) this.manyRuns(keepers[at], step);
    else if (draw < 89 && this.hasReboots) {
      member.crash();
      keepers[at] = this.boot(member.id);
    } else if (draw < 96) this.backups.push(new Map(rig.disk));
    else if (this.restoresLeft-- > 0) this.restore();
    // Whatever is under way gets only so far before the next fault.
    for (let moves = this.below(3) ? this.below(25) : 200; moves > 0; moves--) {
      rig.react();
      if (rig.writing && this.below(2)) rig.finishWrite();
      else if (rig.inFlight.length > 0) rig.deliver(this.below(Math.min(2, rig.inFlight.length)));
    }
  }

  private submit(keeper: Keeper, command: number) {
    keeper.submit(command, (error) => {
      if (error === undefined) this.acknowledged.set(command, this.events.length);
      else if (error !== "unknown outcome") this.refused.push(command);
    });
  }

  private manyRuns(keeper: Keeper, step: number) {
    for (let run = 1; run <= 7; run++) {
      this.rig.restartGateway();
      this.submit(keeper, 1000 * run + step);
      this.wait(LEASE_MS / 2);
    }
  }

  private restore() {
    const { rig } = this;
    const isKnown = this.below(2) === 0;
    // No message outlasts the change of a card.
    rig.inFlight = [];
    for (const keeper of this.keepers)
      this.memories.set(keeper, [
        ...(this.memories.get(keeper) ?? []),
        ...commandsIn(keeper.state),
      ]);
    rig.restore(
      this.backups[this.below(this.backups.length)],
      isKnown ? "restored" : "unknown",
      this.below(2) * rig.nowMs,
    );
    this.events.push({ isImage: !isKnown });
  }

  private wait(durationMs: number) {
    this.rig.wait(durationMs);
    this.rig.everSent.length = 0;
  }
}

function faultsOf(seed: number) {
  const run = new Run(seed);
  const { keepers, acknowledged, events, rig } = run;
  const newcomer = run.boot("d");
  rig.wait(1000);
  const applied = commandsIn(newcomer.state);
  const lost = [...acknowledged].filter(([command]) => !applied.includes(command));
  const untold = lost.filter(([command, eventsBefore]) => {
    const since = events.slice(eventsBefore);
    const toldAt = since.findIndex(({ toldId }) => toldId);
    // A further restore takes a notice with it, from the members that had yet to hear it.
    const isOvertaken = toldAt >= 0 && since.slice(toldAt).some(({ toldId }) => !toldId);
    const isTold = isOvertaken || IDS.every((id) => since.some(({ toldId }) => toldId === id));
    // An image looks like a reboot, unless a member remembers what it lacks.
    const isRemembered = keepers.some((keeper) => run.memories.get(keeper)?.includes(command));
    return !isTold && (isRemembered || !since.some(({ isImage }) => isImage));
  });
  const faults = {
    untold: untold.map(([command]) => command),
    twice: applied.filter((each, index) => applied.indexOf(each) < index),
    wronglyApplied: run.refused.filter((each) => applied.includes(each)),
    apart: keepers.filter(({ state }) => state !== newcomer.state).map(({ member }) => member.id),
    waiting: keepers.flatMap(({ member }) =>
      member.kept["hub"].machines[0].submissions.map(() => member.id),
    ),
  };
  const found = Object.entries(faults).filter(([, list]) => list.length > 0);
  const isSilent = events.length > 0 && !events.some(({ toldId }) => toldId);
  return { found, kept: acknowledged.size - lost.length, lost: lost.length, isSilent };
}

test("an acknowledged command counts once, or its loss is reported", {
  timeout: 100 * LAST_SEED + 30_000,
}, () => {
  const runs = Array.from({ length: LAST_SEED - FIRST_SEED + 1 }, (_, at) => ({
    seed: FIRST_SEED + at,
    ...faultsOf(FIRST_SEED + at),
  }));
  const failed = runs.filter(({ found }) => found.length > 0);
  expect(failed.map(({ seed, found }) => `seed ${seed}: ${found.join("; ")}`)).toEqual([]);
  // A witness that always cried loss, or a run that never lost anything, would pass the line above.
  expect(runs.some(({ isSilent, lost }) => isSilent && lost === 0)).toBe(true);
  expect(runs.some(({ lost }) => lost > 0)).toBe(true);
  expect(runs.reduce((sum, { kept }) => sum + kept, 0)).toBeGreaterThan(10 * runs.length);
});
