import type { PublishOptions } from "../core/api.js";
import type { ClockLink } from "../core/clock.js";
import type { Hold, OrderPort } from "../core/order/port.js";
import { drawNumber, warn } from "./library.js";
import { lifeOf, remove, toJson } from "./order-text.js";
import { load, save } from "./storage.js";

/** It leaves 25 bits, which make five characters. */
const LIFE_SHIFT = 6;
const LIFE_RADIX = 36;

function fromJson(text: string): unknown {
  try {
    // eslint-disable-next-line no-useless-escape -- Espruino needs it.
    if (!/^[{\[]/.test(text)) return text;
    const isAscii = !/\\u|[^\s -~]/.test(text);
    return JSON.parse(isAscii ? text : require("driftlock-utf8").toEscapes(text));
  } catch {
    return text;
  }
}

function replace(text: string, part: string, replacement: string): string {
  return text.replace(part, replacement);
}

function keysOf(record: Record<string, number>): string[] {
  return Object.keys(record);
}

function firstIdOf(lives: string): string {
  return lives.substring(1, lives.indexOf(":"));
}

function isWord(text: string): boolean {
  return !/[^\w-]|__proto__/.test(text);
}

function drawLife(): string {
  return (drawNumber() >> LIFE_SHIFT).toString(LIFE_RADIX);
}

function edgeStamp(): number | undefined {
  return global.driftlockEdge;
}

function checkOptions(
  clock: Pick<ClockLink, "readRawMs">,
  options: unknown,
  known: string,
): PublishOptions | undefined {
  return require("driftlock-options").checkOptions(clock, options, known);
}

function holdBack(filter: string): Hold {
  return require("driftlock-causal").holdBack(filter);
}

function keepReport(clock: Pick<ClockLink, "publish">, topic: string, text: string): void {
  return require("driftlock-reports").keepReport(clock, topic, text);
}

export const port: OrderPort = {
  load,
  save,
  toJson,
  fromJson,
  remove,
  lifeOf,
  replace,
  keysOf,
  firstIdOf,
  isWord,
  drawLife,
  edgeStamp,
  checkOptions,
  holdBack,
  keepReport,
  warn,
};
