/** What the Lua subset cannot say for itself, for the ports of the modules. */
import { NAME_LENGTH_MAX } from "../core/limits.js";

export function isName(text: string): boolean {
  return typeof text === "string" && text.length <= NAME_LENGTH_MAX && /^[\w-]+$/.test(text);
}

export function filter<Item>(list: Item[], keeps: (item: Item) => unknown): Item[] {
  return list.filter(keeps);
}

/** A record would print as `[object Object]`, and an error's JSON may lack its message. */
export function textOf(value: unknown): string {
  return value instanceof Object && !(value as Error).message ? JSON.stringify(value) : `${value}`;
}

export function warn(text: string): void {
  return console.log(`driftlock: ${text}`);
}

/** From 1 to 2^31. Espruino's own generators give the same numbers on every boot of some boards. */
export function drawNumber(): number {
  return (E.CRC32(`${[getTime(), E.hwRand(), getSerial()]}`) >>> 1) + 1;
}

/** Frees a module's exports, unless the app keeps them. A later `require` loads it anew. */
export function unload(name: string): void {
  if (Modules.getCached().indexOf(name) >= 0) Modules.removeCached(name);
  exports = {};
}
