/** Makes room in a full vector. vectors.ts has the order of eviction, and why it is safe. */
import { NODES_MAX } from "../limits.js";
import type { Vector } from "../order-api.js";
import type { EvictionPort } from "./port.js";

/** Takes the stalest ids out of `vector`, adds each to both lists, and returns the lives that are left. */
export function evict(
  lives: string,
  ownWord: string,
  vector: Vector,
  forgotten: string[],
  ignored: string[],
  port: EvictionPort,
): string {
  while (port.keysOf(vector).length > NODES_MAX) {
    const stalest = port.firstIdOf(port.replace(lives, ownWord, ""));
    lives = port.replace(lives, ` ${stalest}:${port.lifeOf(lives, stalest)},`, "");
    port.remove(vector, stalest);
    forgotten.push(stalest);
    ignored.push(stalest);
  }
  return lives;
}
