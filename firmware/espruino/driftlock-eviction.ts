/** The part `driftlock-eviction`, which order loads when its vector is first full. */
import { evict } from "../core/order/eviction.js";
import type { EvictionPort, OrderPort } from "../core/order/port.js";
import { keysOf, lifeOf, remove, replace, toJson } from "./order-text.js";

function firstIdOf(lives: string): string {
  return lives.substring(1, lives.indexOf(":"));
}

const port: EvictionPort = { toJson, remove, lifeOf, replace, keysOf, firstIdOf };

exports.evict = ((lives, ownWord, vector, forgotten, ignored) =>
  evict(lives, ownWord, vector, forgotten, ignored, port)) satisfies OrderPort["evict"];
