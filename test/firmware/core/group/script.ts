import { CLOSING, MISSED_TIME } from "../../../../firmware/core/clock.js";
import { GROUP_TOOLS } from "../../../../firmware/client/group.js";
import { ORDER_TOOLS } from "../../../../firmware/client/order.js";
import { Witness } from "../../../../gateway/services/witness/witness.js";
import { Random } from "../../../../sim/physics/random.js";
import { createPlayer, joinSource, type Step } from "./player.js";

const WALL_MS = Date.UTC(2040, 0, 1);
const ROUND_MS = 250;

/**
 * Runs three members on the source against the real witness, with losses, repeats and outages.
 * Returns what the member "me" was given, and what it put out.
 */
export function recordRun(seed: number) {
  const random = Random.fromSeed(seed);
  const below = (limit: number) => Math.floor(random.next() * limit);
  const witness = new Witness([], 0, WALL_MS);
  let nowMs = 0;
  const members = ["me", "a", "z"].map((id) => {
    const steps: Step[] = [];
    const records: Record<string, unknown>[] = [];
    function print(line: string) {
      const record = JSON.parse(line);
      records.push(record);
      if (record.sent && below(40) > 0) witness.receive(id, record.sent, nowMs);
    }
    const runtime = { ...ORDER_TOOLS, toJson: GROUP_TOOLS.toJson, print, join: joinSource };
    const play = createPlayer(runtime, id);
    function take(kind: string, text = "", amount = 0) {
      steps.push([kind, text, amount]);
      play([kind, text, amount]);
    }
    return { id, steps, records, take };
  });
  const [me] = members;

  function round() {
    for (const { take } of members) take("wait", "", ROUND_MS);
    witness.sweep((nowMs += ROUND_MS));
    for (let exchange = 0; exchange < 4; exchange++) {
      if (witness.takeWrite()) witness.finishWrite(true);
      for (const { id, payload } of witness.takeMessages(nowMs)) {
        const { take } = members.find((member) => member.id === id)!;
        for (let copies = [0, 2][below(40)] ?? 1; copies > 0; copies--) take("hear", payload);
      }
    }
  }
  function rounds(count: number, isBusy = false) {
    for (let index = 0; index < count; index++) {
      for (const { take } of isBusy ? members : []) {
        const choice = below(12);
        if (choice < 1) take(["borrow", "fail"][below(2)], "valve", 300);
        else if (choice < 4) take("lock", ["pump", "bus"][below(2)], below(2) * 1000);
        else if (choice < 5) take("cancel");
        else if (choice < 9) take("release");
      }
      round();
    }
  }
  function hold(name: string) {
    me.take("lock", name);
    rounds(20);
  }

  for (const [index, { take }] of members.entries()) {
    take("boot", "", 2 ** 31 - index);
  }
  rounds(80, true);
  hold("first");
  me.take("event", "disconnect");
  me.take("lock", "late", 500);
  rounds(50);
  me.take("event", "connect");
  rounds(20, true);
  hold("second");
  me.take("event", MISSED_TIME, 9500);
  me.take("release");
  me.take("boot", "", 5);
  rounds(60);
  rounds(30, true);
  for (let index = 0; index < 34; index++) me.take("lock", "last");
  me.take("event", CLOSING);
  return me;
}
