/**
 * The part `driftlock-console`: forwards what the app prints while a watch is renewed. When the watch
 * ends, it puts the printing functions back and goes.
 */
import type { Clock } from "../core/api.js";
import {
  DROPPED_LINES,
  LINE,
  LINE_CHARS_MAX,
  LINES_PER_SECOND_MAX,
  WATCH_MS_MAX,
} from "../core/desk-wire.js";
import { textOf } from "./library.js";
import { type Client, CONSOLE_PART, type Part } from "./parts.js";
import { setTimer } from "./scheduling.js";

const METHODS = "log,debug,info,warn,error";
const SECOND_MS = 1000;

const timer = {};
/**
 * All six do the same, and an app is least likely to have replaced this one. Until its bare name has
 * been used, `global.console` is a new object each time, which would lose our covers.
 */
const print = console.debug;
let parts: Client["parts"];
let clock: Clock;
let topic: string;
let secondsLeft = 0;
let linesLeft = LINES_PER_SECOND_MAX;
let droppedCount = 0;

function forward(): void {
  // eslint-disable-next-line prefer-rest-params -- Espruino has none.
  const values = arguments as unknown as unknown[];
  // eslint-disable-next-line prefer-spread -- Nor this.
  print.apply(undefined, values);
  // The app may have kept this function beyond the watch.
  if (!secondsLeft) return;
  const isSent =
    linesLeft-- > 0 &&
    clock.publish(topic, LINE + [].map.call(values, textOf).join(" ").substr(0, LINE_CHARS_MAX));
  if (!isSent) droppedCount++;
}

function tellDropped(): void {
  if (clock.publish(topic, DROPPED_LINES + droppedCount)) droppedCount = 0;
}

/** A built-in is no property, so deleting ours uncovers it. One that the app has set is left alone. */
function cover(owner: Record<string, unknown>, name: string): void {
  if (owner[name] === forward) delete owner[name];
  for (const key in owner) if (key === name) return;
  if (secondsLeft) owner[name] = forward;
}

function coverAll(): void {
  cover(global, "print");
  for (const name of METHODS.split(",")) cover(global.console, name);
  setTimer(timer, secondsLeft ? endSecond : undefined, SECOND_MS);
  if (!secondsLeft) delete parts[CONSOLE_PART];
}

function endSecond(): void {
  linesLeft = LINES_PER_SECOND_MAX;
  if (droppedCount) tellDropped();
  if (--secondsLeft) setTimer(timer, endSecond, SECOND_MS);
  else coverAll();
}

function watch(forMs: number, watched: Clock, appTopic: string): void {
  const wasWatching = secondsLeft;
  clock = watched;
  topic = appTopic;
  secondsLeft = forMs > 0 ? Math.ceil(Math.min(forMs, WATCH_MS_MAX) / SECOND_MS) : 0;
  tellDropped();
  if (!(wasWatching && secondsLeft)) coverAll();
}

exports.attach = (client: Client): Part => {
  parts = client.parts;
  // With `take` it stays loaded.
  return { serve: watch, take: Boolean, print } as Part;
};
