/**
 * The part `driftlock-desk`: counts uncaught errors, reports them, and hands on the operator's
 * messages. It goes after each call, so an app that throws keeps only a `Trouble` more in memory.
 */
import type { ClockLink } from "../core/clock.js";
import {
  ASK_REPORT,
  BUILD_FILE,
  ERROR_CHARS_MAX,
  GATE_MODULE,
  PLACES_MAX,
  REPORT,
  REPORT_FORMAT,
  REPORT_GAP_MS,
  WATCH,
} from "../core/desk-wire.js";
import { LOW_MEMORY, NO_UPDATER, UPDATE_MARK } from "../core/update/wire.js";
import { APP_TOPIC } from "../core/wire.js";
import { textOf } from "./library.js";
import { field, PUBLISH } from "./mqtt-packets.js";
import { type Client, CONSOLE_PART, LAST_THROWN, type Part, REPORT_DUE } from "./parts.js";

/** This boot's errors. Its times are `getTime()`'s, since the clock may not have started. */
interface Trouble {
  thrownS: number;
  /** When an error was last reported at once. */
  reportedS: number;
  /** 1 if the first came before this boot reached the broker. */
  atStart: number;
  /** The last one's places and text. */
  detail: string;
}

interface DeskClock extends ClockLink {
  trouble?: Trouble;
  usePart(name: string): Part;
}

/** In a stack, a frame of the app reads `at tick (driftlock.app:12:5)`. */
const APP_FRAME = /\.app\w*:(\d+:\d+)/;

const LOST_ERROR = "An error whose text Espruino lost, from a timer of the app's";

/** What the updater needs free, counted in the socket's handler. Linux's pool grows as it is needed. */
const UPDATER_VARIABLES = 150;

let send: Client["send"];
let connectionCount: number;
let watching: Part | undefined;

function placesIn(stack: string): string {
  const places: string[] = [];
  for (let at = 0; places.length < PLACES_MAX; at++) {
    at = stack.indexOf(".app", at);
    if (at < 0) break;
    // Espruino's patterns copy what they search, and a stack can be long.
    const found = APP_FRAME.exec(stack.substr(at, 20));
    if (found) places.push(found[1]);
  }
  return places.join(" ");
}

function count(clock: DeskClock, text: string, stack: string): void {
  const trouble = (clock.trouble =
    clock.trouble ??
    ({
      reportedS: -REPORT_GAP_MS,
      atStart: connectionCount ? 0 : 1,
    } as Trouble));
  clock.uncaughtCount = (clock.uncaughtCount ?? 0) + 1;
  trouble.thrownS = getTime();
  trouble.detail = `${placesIn(stack)},${text.substr(0, ERROR_CHARS_MAX)}`;
}

function reportOf({ trouble, uncaughtCount }: DeskClock, bootId: number): string {
  const start = [REPORT + REPORT_FORMAT, bootId, require("Storage").read(BUILD_FILE) ?? ""];
  if (!trouble) return `${start},0`;
  const ageMs = Math.floor(Math.max(getTime() - trouble.thrownS, 0) * 1000);
  return [start, uncaughtCount, ageMs, trouble.atStart, trouble.detail].join();
}

/** `isOpen` says whether the broker takes reports. `tell` comes back here, without keeping the part. */
function serve(
  value: unknown,
  source: unknown,
  clock: DeskClock,
  isOpen: boolean,
  bootId: number,
  tell: (value: unknown) => void,
): void {
  const topic = clock.prefix + APP_TOPIC + clock.id;
  const answer = (text: string): unknown => send(PUBLISH, [field(topic), text]);
  if (source === process || source === E) {
    if (source === process) {
      const error = value ?? E[LAST_THROWN] ?? LOST_ERROR;
      delete E[LAST_THROWN];
      const stack = `${(error instanceof Object && (error as { stack?: string }).stack) || ""}`;
      const text = textOf(error);
      count(clock, text, stack);
      // The report carries it to a watcher, so it must not use up the console's lines.
      (watching?.print ?? console.log)(`Uncaught ${text}${stack && "\n"}${stack}`);
    } else if ((value as string[]).indexOf("MEMORY") >= 0) {
      E.getErrorFlags();
      count(clock, "Out of memory", "");
    } else return;
    if (global.driftlockTrial) global.driftlockTrial(reportOf(clock, bootId));
    const trouble = clock.trouble as Trouble;
    if (Math.abs(trouble.thrownS - trouble.reportedS) * 1000 < REPORT_GAP_MS) return;
    trouble.reportedS = trouble.thrownS;
    setTimeout(tell, REPORT_GAP_MS, REPORT_DUE);
  } else if (value === REPORT_DUE) {
    // An app that died before it connected could be neither seen nor replaced.
    try {
      if (!clock.id) require("driftlock").connect();
    } catch {
      // It has no stored settings.
    }
  } else if (value !== ASK_REPORT) {
    const text = (value ?? "") as string;
    if (text[0] === WATCH) clock.usePart(CONSOLE_PART).serve(+text.substr(1), clock, topic);
    if (text[0] !== UPDATE_MARK) return;
    if (!require("Storage").read(GATE_MODULE)) answer(NO_UPDATER);
    else if (process.env.BOARD !== "LINUX" && process.memory().free <= UPDATER_VARIABLES)
      answer(LOW_MEMORY);
    // `answer` would keep this part loaded beside the updater.
    else require(GATE_MODULE).takeUpdate(text, clock.publish.bind(clock, topic));
    return;
  }
  if (isOpen) answer(reportOf(clock, bootId));
}

exports.attach = (client: Client): Part => {
  send = client.send;
  watching = client.parts[CONSOLE_PART];
  connectionCount = client.connectionCount;
  return { serve } as Part;
};
