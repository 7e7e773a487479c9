import type { MessageHandler } from "../core/api.js";
import type { HandingPort } from "../core/inbox/handing.js";
import { matches } from "./mqtt-packets.js";
import { callApp } from "./scheduling.js";

/** A handler with `parseText` takes what that gives as well as text. The text can then go before it runs. */
export type ParsingHandler = MessageHandler & { parseText?: (text: string) => unknown };

/** A handler remembers one topic for each this many of `packetBytesMax`. */
export const BYTES_PER_TOPIC = 32;

/** Espruino keeps 31 bits in an integer, and more in a float, which is no key. */
export function digest(text: string): number {
  return E.CRC32(text) >>> 1;
}

export function countKeys(record: object): number {
  return Object.keys(record).length;
}

export const port: HandingPort = { callApp, matches, digest, countKeys };
