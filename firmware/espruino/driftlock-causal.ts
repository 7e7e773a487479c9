/** The part `driftlock-causal`, which order loads for the first `causal` subscription. */
import { createHolder, type Holder, holdBack } from "../core/order/causal.js";
import type { CausalPort } from "../core/order/port.js";
import { filter } from "./library.js";
import { matches } from "./mqtt-packets.js";
import { lifeOf, remove, toJson } from "./order-text.js";

function sort<Item>(list: Item[], compare: (a: Item, b: Item) => number): Item[] {
  return list.sort(compare);
}

function lifeOfName(lives: string, name: string): string {
  return lifeOf(lives, name.split("/")[0]);
}

const port: CausalPort = {
  later: setTimeout,
  toJson,
  remove,
  lifeOf: lifeOfName,
  sort,
  filter,
  matches,
};

let holder: Holder | undefined;

exports.holdBack = (clock: Holder["clock"], wanted: string) => {
  holder = holder ?? createHolder(clock);
  return holdBack(holder, wanted, port);
};
