/** Seeded runs of every fault at once, on channels that lose, repeat and reorder. */
import { expect, test } from "vitest";
import { Random } from "../../../../sim/physics/random.js";
import { Rig } from "../group/rig.js";
import { type Keeper, keep } from "./keeper.js";

const SEEDS = 6;
const STEPS = 5000;

function play(seed: number, restores: boolean) {
  const random = Random.fromSeed(seed);
  const below = (count: number) => Math.floor(random.between(0, count));
  const rig = new Rig();
  const ailments = new Map<string, "short" | "ignores">();
  const [acknowledged, refused]: number[][] = [[], []];
  const start = (id: string): Keeper =>
    keep(rig.join(id, { leaseMs: 3000 }), {
      initial: "",
      reducer(state: string, command: number) {
        if (ailments.get(id) === "short") throw new RangeError("out of memory");
        // It ignores only the commands of others, as an old reducer does.
        if (ailments.get(id) === "ignores" && command % 3 !== "abc".indexOf(id)) return state;
        return `${state}${command} `;
      },
    });
  const keepers = ["a", "b", "c"].map(start);
  let backup: Map<string, string> | undefined;
  let hasRestored = false;
  for (let step = 0; step < STEPS; step++) {
    const [draw, at] = [below(1000), below(3)];
    const { member } = keepers[at];
    if (draw < 700 && rig.inFlight.length > 0) rig.deliver(below(Math.min(3, rig.inFlight.length)));
    else if (draw < 850 && rig.writing) rig.finishWrite();
    else if (draw < 890) {
      rig.nowMs += below(100);
      rig.witness.sweep(rig.nowMs);
      rig.react();
    } else if (draw < 910) {
      const command = 3 * step + at;
      keepers[at].submit(command, (error) => {
        if (error === undefined) acknowledged.push(command);
        else if (error !== "unknown outcome") refused.push(command);
      });
      rig.react();
    } else if (draw < 930) rig.inFlight.splice(below(rig.inFlight.length), 1);
    else if (draw < 950) rig.inFlight.push(...rig.everSent.slice(-1 - below(20)).slice(0, 1));
    else if (draw < 953) member.cutOff();
    else if (draw < 965) member.cutOff(false);
    else if (draw < 969) ailments.set(member.id, "short");
    else if (draw < 971 && member.id === "c") ailments.set("c", "ignores");
    else if (draw < 990) ailments.delete(member.id);
    else if (draw < 992) rig.restartGateway();
    else if (draw < 994 && !(restores && at === 0)) {
      member.crash();
      keepers[at] = start(member.id);
    } else if (draw < 996) backup ??= new Map(rig.disk);
    else if (draw < 998 && restores && backup && !hasRestored) {
      // Member a survives it, and has caught up.
      keepers[0].member.cutOff(false);
      ailments.delete("a");
      rig.wait(10_000);
      rig.restore(backup, below(2) === 0 ? "restored" : "whole");
      hasRestored = true;
    }
  }
  ailments.clear();
  for (const { member } of keepers) member.cutOff(false);
  rig.wait(60_000);
  const newcomer = start("d");
  rig.wait(1000);
  const waiting = keepers.flatMap(({ member }) => member.kept["hub"].machines[0].submissions);
  return {
    rig,
    states: [...keepers, newcomer].map(({ state }) => state),
    acknowledged,
    refused,
    waiting,
  };
}

test.each([false, true])(
  "acknowledged commands are applied once, everywhere (restores: %s)",
  (restores) => {
    let total = 0;
    for (let seed = 1; seed <= SEEDS; seed++) {
      const { rig, states, acknowledged, refused, waiting } = play(seed, restores);
      const applied = String(states[0]).split(" ").slice(0, -1).map(Number);
      const isLossTold = restores && rig.transcript.some((line) => line.includes("commands lost"));
      expect({
        seed,
        kinds: new Set(states).size,
        lost: isLossTold ? [] : acknowledged.filter((each) => !applied.includes(each)),
        twice: applied.filter((each, index) => applied.indexOf(each) < index),
        wronglyApplied: refused.filter((each) => applied.includes(each)),
        waiting: waiting.length,
        stopped: rig.group.replicas.summaries(rig.nowMs)[0].readers.filter((each) => each.trouble),
      }).toEqual({
        seed,
        kinds: 1,
        lost: [],
        twice: [],
        wronglyApplied: [],
        waiting: 0,
        stopped: [],
      });
      total += acknowledged.length;
    }
    expect(total).toBeGreaterThan(40 * SEEDS);
  },
);
