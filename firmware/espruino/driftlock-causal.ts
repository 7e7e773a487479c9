/** The part `driftlock-causal`, which order loads for the first `causal` subscription. */
import { createHolder, type Holder, holdBack } from "../core/order/causal.js";
import type { CausalPort } from "../core/order/port.js";
import { filter } from "./library.js";
import { matches } from "./mqtt-packets.js";
import { lifeOf, remove, toJson } from "./order-text.js";

/** The longest packet grows with the pool, and reading it takes about three copies. */
const SPARE_SHARE = 0.4;

function sort<Item>(list: Item[], compare: (a: Item, b: Item) => number): Item[] {
  return list.sort(compare);
}

function lifeOfName(lives: string, name: string): string {
  return lifeOf(lives, name.split("/")[0]);
}

/** A board that is always short may still hold one. On Linux the pool grows as it is needed. */
function isShortOfMemory(heldCount: number): boolean {
  if (heldCount < 2 || process.env.BOARD === "LINUX") return false;
  const memory = process.memory();
  return memory.free < memory.total * SPARE_SHARE;
}

const port: CausalPort = {
  later: setTimeout,
  toJson,
  remove,
  lifeOf: lifeOfName,
  sort,
  filter,
  matches,
  isShortOfMemory,
};

let holder: Holder | undefined;

exports.holdBack = (clock: Holder["clock"], wanted: string) => {
  holder = holder ?? createHolder(clock);
  return holdBack(holder, wanted, port);
};
