import type { GroupPort } from "../core/group/port.js";
import { NAME_LENGTH_MAX } from "../core/limits.js";
import { filter, warn } from "./library.js";
import { callApp, setTimer } from "./scheduling.js";

function random(): number {
  // Espruino's own generators give the same numbers on every boot of some boards.
  return (E.CRC32(`${[getTime(), E.hwRand(), getSerial()]}`) >>> 1) + 1;
}

function isName(text: string): boolean {
  return typeof text === "string" && text.length <= NAME_LENGTH_MAX && /^[\w-]+$/.test(text);
}

export const port: GroupPort = {
  setTimer,
  callApp,
  toJson: JSON.stringify,
  fromJson: JSON.parse,
  random,
  isName,
  filter,
  warn,
};
