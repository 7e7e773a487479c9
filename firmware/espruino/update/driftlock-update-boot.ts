/**
 * The module `driftlock-update-boot`. While an update is under way, the boot code asks it what this
 * boot is for: to take the new files, to put them in place, to try them, or to go back.
 * docs/internals/update-protocol.md has the states.
 */
import type { Settings } from "../../core/api.js";
import * as wire from "../../core/update/wire.js";
import { isAppCode, keptBytes, summary } from "./app-files.js";
import {
  bringBack,
  dropWayBack,
  loadMover,
  putCodeFirst,
  reserveWayBack,
  setAside,
  type Step,
} from "./files.js";
import { counter, noted, storage } from "./journal.js";
import * as layout from "./layout.js";
import { openLink, publish } from "./link.js";
import { note } from "./notes.js";
import { restart } from "./restart.js";

/** Lets an answer leave before the board is busy. */
const FLUSH_MS = 50;
/** ESP-IDF's number for a start that is no wake from sleep. */
const WOKEN_BY_RESET = 0;

/** The plan's fields, and the part of the settings that stays. */
let plan: string[] = [];
let keptSettings: string;
let stepsTaken = 0;
let isWorking: boolean;
let deadline: number | undefined;

/** Each step has a timer to itself: an ESP8266 resets in a long handler, and a compaction takes half its stack. */
function run(steps: Step[], onError: (error: unknown) => void): void {
  try {
    if (steps[0]() !== true) steps.shift();
    if (steps.length) setTimeout(run, 0, steps, onError);
  } catch (error) {
    onError(error);
  }
}

function causeOf(error: unknown): string {
  return `${error}`.indexOf("Unable to find or create") < 0 ? `${error}` : wire.NO_ROOM;
}

/** The next boot goes back. */
function fail(cause: string): void {
  isWorking = true;
  note(layout.CAUSE_AT, cause);
  restart();
}

function failBy(error: unknown): void {
  fail(causeOf(error));
}

function awaitDesk(isWaiting: boolean): void {
  if (deadline) clearTimeout(deadline);
  deadline = isWaiting ? setTimeout(fail, wire.DESK_SILENCE_MS_MAX, wire.INTERRUPTED) : undefined;
  isWorking = !isWaiting;
}

function place(): void {
  const steps = [putCodeFirst, reserveWayBack, () => note(layout.PLACED_AT), restart];
  setTimeout(run, FLUSH_MS, steps, failBy);
}

function plannedNames(): string[] {
  return plan.filter((_, at) => !(at % wire.FILE_FIELD_COUNT));
}

function takeChunk(fields: string): void {
  const head = fields.substr(0, wire.HEAD_BYTES_MAX).split(",").slice(0, 2);
  const at = +head[0] * wire.FILE_FIELD_COUNT;
  const kept = plan[at] === layout.SETTINGS_FILE ? keptSettings : "";
  const offset = +head[1];
  const data = fields.substr(head.join().length + 1);
  const bytes = kept.length + +plan[at + 1];
  storage.write(plan[at], offset ? data : kept + data, offset && kept.length + offset, bytes);
}

function checkFiles(): void {
  for (let at = 0; at < plan.length; at += wire.FILE_FIELD_COUNT) {
    const wanted = +plan[at + 1] ? `${plan[at + 1]},${plan[at + 2]}` : "0,0";
    if (summary(plan[at]) !== wanted) throw `${plan[at]} was not stored whole`;
  }
}

const takeStep: StepTaker = (kind, step, fields, answer) => {
  function acknowledge(): void {
    stepsTaken = step;
    awaitDesk(kind !== wire.COMMIT);
    answer(wire.ACK, "");
  }
  function refuse(error: unknown): void {
    answer(wire.REFUSAL, `,${causeOf(error)}`);
    failBy(error);
  }
  function work(): void {
    if (kind === wire.PLAN) {
      plan = fields ? fields.split(",") : [];
      const names = plannedNames();
      for (const name of names) {
        if (!isAppCode(name) && name !== layout.SETTINGS_FILE) throw `only flash writes ${name}`;
      }
      awaitDesk(false);
      return void setTimeout(run, 0, setAside(names).concat(acknowledge), refuse);
    }
    if (kind === wire.CHUNK) takeChunk(fields);
    else {
      checkFiles();
      note(layout.LIMITS_AT, fields);
      note(layout.WRITTEN_AT);
      place();
    }
    acknowledge();
  }

  if (kind === wire.CANCEL) {
    if (!isWorking) fail(wire.INTERRUPTED);
  } else if (step === stepsTaken) answer(wire.ACK, "");
  else if (step === stepsTaken + 1 && !isWorking && (kind === wire.PLAN) === !stepsTaken)
    run([work], refuse);
};

function receive(startNetwork?: () => void): void {
  // First, so that whatever fails below, the old app comes back.
  awaitDesk(true);
  loadMover();
  // A copy in RAM, since the file is about to go.
  keptSettings = E.toString(
    storage.read(layout.SETTINGS_FILE, 0, keptBytes(layout.SETTINGS_FILE)) as string,
    [],
  );
  const { answerDesk } = require("driftlock-update-answer");
  openLink(
    storage.readJSON(layout.SETTINGS_FILE) as Settings,
    () => answerDesk(undefined, publish, takeStep),
    (text) => text[0] === wire.UPDATE_MARK && setTimeout(answerDesk, 0, text, publish, takeStep),
  );
  if (startNetwork) startNetwork();
}

function goBack(isAsked: boolean): void {
  function finish(): void {
    storage.erase(layout.COPY_FILE);
    storage.compact();
    storage.erase(layout.UPDATING_FILE);
    restart();
  }
  // An app that left no room to put the code first is still better run than not.
  function finishExposed(): void {
    console.log(
      "driftlock: Storage is too full to put the code first: erase files, and flash again",
    );
    note(layout.EXPOSED_AT);
    finish();
  }
  loadMover();
  let steps: Step[] = [];
  if (isAsked || noted(layout.TOUCHED_AT)) steps = bringBack();
  else if (noted(layout.CLEARED_AT)) steps = [dropWayBack];
  steps.push(() => void setTimeout(run, 0, [putCodeFirst, finish], finishExposed));
  setTimeout(run, 0, steps, (error: unknown) => {
    console.log(`driftlock: could not bring the old app back: ${error}`);
    setTimeout(restart, wire.DESK_SILENCE_MS_MAX);
  });
}

function hasSlept(): boolean {
  if (global.ESP32) return ESP32.getWakeupCause() !== WOKEN_BY_RESET;
  const isEsp8266 = !process.env.BOARD.indexOf("ESP8266");
  return isEsp8266 && require("ESP8266").getResetInfo().reason === "deep sleep";
}

/** Whether the app starts, which is the new one on trial or one that has passed. */
function startsApp(): boolean {
  if (noted(layout.CAUSE_AT) || !noted(layout.PLACED_AT)) return false;
  if (!noted(layout.TRIED_AT)) {
    note(layout.TRIED_AT);
    const limits = noted(layout.LIMITS_AT, layout.CAUSE_AT - layout.LIMITS_AT).split(",");
    const trial = require("driftlock-update-trial");
    Modules.removeCached(layout.TRIAL_MODULE);
    trial.startTrial(layout.JOURNAL_PREFIX + counter, +limits[0], +limits[1]);
    return true;
  }
  if (noted(layout.KEPT_AT) || (noted(layout.SYNCED_AT) && hasSlept())) {
    note(layout.KEPT_AT);
    storage.erase(layout.UPDATING_FILE);
    return true;
  }
  note(layout.CAUSE_AT, hasSlept() ? wire.NEVER_SYNCED : wire.RESTARTED);
  return false;
}

exports.bootUpdate = (startNetwork?: () => void): boolean | void => {
  if (storage.read(layout.MOVING_FILE)) {
    // The file that is missing may be the journal.
    loadMover();
    return restart();
  }
  if (startsApp()) {
    Modules.removeCached(layout.BOOT_MODULE);
    return true;
  }
  // The user's early boot code is about to move.
  global.clearInterval();
  const isFirstBoot = !noted(layout.ENTERED_AT);
  note(layout.ENTERED_AT);
  if (noted(layout.KIND_AT) !== wire.BEGIN) goBack(true);
  else if (isFirstBoot) receive(startNetwork);
  else if (noted(layout.CAUSE_AT) || !noted(layout.WRITTEN_AT)) goBack(false);
  else {
    loadMover();
    place();
  }
};
