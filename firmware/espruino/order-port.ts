import type { OrderPort } from "../core/order/port.js";
import { matches } from "./mqtt-packets.js";
import { load, save } from "./storage.js";

function fromJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function remove(record: Record<string, number>, key: string): boolean {
  return delete record[key];
}

function keysOf(record: Record<string, number>): string[] {
  return Object.keys(record);
}

function sort<Item>(list: Item[], compare: (a: Item, b: Item) => number): Item[] {
  return list.sort(compare);
}

function warn(text: string): void {
  return console.log(`driftlock: ${text}`);
}

export const port: OrderPort = {
  load,
  save,
  later: setTimeout,
  toJson: JSON.stringify,
  fromJson,
  remove,
  sort,
  keysOf,
  matches,
  warn,
};
