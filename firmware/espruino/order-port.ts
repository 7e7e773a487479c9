import type { OrderPort } from "../core/order/port.js";
import { filter, warn } from "./library.js";
import { matches } from "./mqtt-packets.js";
import { load, save } from "./storage.js";

function fromJson(text: string): unknown {
  try {
    // eslint-disable-next-line no-useless-escape -- Espruino needs it.
    return /^[{\[]/.test(text) ? JSON.parse(text) : text;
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

export const port: OrderPort = {
  load,
  save,
  later: setTimeout,
  toJson: JSON.stringify,
  fromJson,
  remove,
  sort,
  filter,
  keysOf,
  matches,
  warn,
};
