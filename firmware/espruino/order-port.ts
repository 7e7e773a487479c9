import type { PublishOptions } from "../core/api.js";
import type { ClockLink } from "../core/clock.js";
import type { Hold, OrderPort } from "../core/order/port.js";
import type { Vector } from "../core/order-api.js";
import type { ParsingHandler } from "./handing-port.js";
import { drawNumber, warn } from "./library.js";
import { keysOf, lifeOf, remove, replace, toJson } from "./order-text.js";
import { load, save } from "./storage.js";

/** It leaves 25 bits, which make five characters. */
const LIFE_SHIFT = 6;
const LIFE_RADIX = 36;

function fromJson(text: string): unknown {
  try {
    // eslint-disable-next-line no-useless-escape -- Espruino needs it.
    if (!/^[{\[]/.test(text)) return text;
    return JSON.parse(/\\u|[^\s -~]/.test(text) ? require("driftlock-utf8").toEscapes(text) : text);
  } catch {
    return text;
  }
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

function evict(
  lives: string,
  ownWord: string,
  vector: Vector,
  forgotten: string[],
  ignored: string[],
): string {
  return require("driftlock-eviction").evict(lives, ownWord, vector, forgotten, ignored);
}

function checkOptions(
  clock: Pick<ClockLink, "readRawMs">,
  options: unknown,
  known: string,
): PublishOptions | undefined {
  return require("driftlock-options").checkOptions(clock, options, known);
}

function holdBack(clock: Pick<ClockLink, "on">, filter: string): Hold {
  return require("driftlock-causal").holdBack(clock, filter);
}

function parseEarly(handler: ParsingHandler): unknown {
  return (handler.parseText = fromJson);
}

function whenRoomy(fn: () => void): unknown {
  return setTimeout(fn, 0);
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
  evict,
  isWord,
  drawLife,
  edgeStamp,
  checkOptions,
  holdBack,
  parseEarly,
  whenRoomy,
  keepReport,
  warn,
};
