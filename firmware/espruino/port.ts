import type { Port } from "../core/port.js";
import { NO_BOOT } from "../core/wire.js";
import { close, publish, subscribe } from "./mqtt-client.js";
import { rawMs } from "./raw-clock.js";
import { callApp, setTimer } from "./scheduling.js";
import { load, save } from "./storage.js";

export function encode(fields: (number | string)[]): string {
  return fields.join();
}

/** @build copied */
export function decode(text: string): number[] {
  try {
    return text.split(",").map(Number);
  } catch {
    // Espruino throws on a number of 64 characters or more.
    return [];
  }
}

export const port: Port = {
  bootId: NO_BOOT,
  rawMs,
  setTimer,
  callApp,
  publish,
  subscribe,
  close,
  load,
  save,
  encode,
  decode,
};
