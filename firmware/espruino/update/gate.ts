/** Every message from the desk passes here, whether the app or the updater is running. */
import * as wire from "../../core/update/wire.js";
import { inventory, isAppCode, keptBytes, summary } from "./inventory.js";
import { counter, journalNames, note, noteCause, noted, status } from "./journal.js";
import * as layout from "./layout.js";
import { mac, signed } from "./signing.js";

/** Long enough for an answer to leave, and too short for an app to go to sleep first. */
const RESTART_MS = 20;

const storage = require("Storage");

export type Answer = (text: string) => void;
/** `answer` takes a kind and its fields. */
export type StepTaker = (
  kind: string,
  step: number,
  fields: string,
  answer: (kind: string, fields?: string) => void,
) => void;

function restart(): void {
  // On Linux a reboot ends the process.
  setTimeout(() => (process.env.BOARD === "LINUX" ? load() : E.reboot()), RESTART_MS);
}

/** The counter is spent before anything else happens. */
function accept(kind: string, newCounter: number): void {
  const spent = journalNames();
  storage.write(layout.JOURNAL_PREFIX + newCounter, layout.FORMAT + kind, 0, layout.JOURNAL_BYTES);
  if (!storage.read(layout.UPDATING_FILE)) storage.write(layout.UPDATING_FILE, layout.FORMAT);
  for (const name of spent) if (name !== layout.JOURNAL_PREFIX + newCounter) storage.erase(name);
  restart();
}

/** Why a fresh BEGIN or UNDO is not taken, if it is not. An app on trial must never become the way back. */
function begin(kind: string, newCounter: number): string | void {
  const isUndo = kind === wire.UNDO;
  if (storage.read(layout.UPDATING_FILE) && !(isUndo && noted(layout.TRIED_AT))) return wire.BUSY;
  if (isUndo && !storage.read(layout.UNDO_FILE)) return wire.NO_WAY_BACK;
  try {
    accept(kind, newCounter);
  } catch {
    return wire.NO_ROOM;
  }
}

/** Only the updater's own boot gives `takeStep`. */
export function take(text: string, send: Answer, takeStep?: StepTaker): void {
  // An app that has rewritten the settings has mixed the kept part with the rest.
  const isSetUp = takeStep || keptBytes(layout.SETTINGS_FILE);
  if (!isSetUp || storage.read(layout.KEY_FILE, 0, 1) !== layout.FORMAT)
    return send(wire.NO_UPDATER);
  const body = text.substr(wire.UPDATE_MARK.length + wire.MAC_DIGITS);
  if (mac(body) !== text.substr(wire.UPDATE_MARK.length, wire.MAC_DIGITS))
    return send(wire.BAD_MAC);
  const head = body.substr(0, wire.HEAD_BYTES_MAX).split(",").slice(0, wire.FIRST_FIELD);
  const kind = head[wire.KIND_FIELD];
  const given = +head[wire.COUNTER_FIELD];
  const step = +head[wire.STEP_FIELD];
  const answer = (answerKind: string, fields?: string): void =>
    send(signed(`${answerKind},${given},${step}${fields ? `,${fields}` : ""}`));
  const isOpening = kind === wire.BEGIN || kind === wire.UNDO;

  if (kind === wire.ASK_INVENTORY) answer(wire.INVENTORY, inventory());
  else if (isOpening && given > counter) {
    const refusal = begin(kind, given);
    if (refusal) answer(wire.REFUSAL, refusal);
    else answer(wire.STATUS, `${given},${wire.WORKING},`);
  } else if (kind === kind.toUpperCase()) {
    if (takeStep && given === counter && !isOpening && kind !== wire.ASK_STATUS)
      takeStep(kind, step, body.substr(head.join().length + 1), answer);
    else answer(wire.STATUS, status(!!takeStep));
  }
}

/** What a board says unasked. */
function announcement(isReceiving?: boolean): string {
  return signed(`${wire.STATUS},${counter},0,${status(isReceiving)}`);
}

/** Whoever holds the gate can go on using it. */
function release(): void {
  if (Modules.getCached().indexOf(layout.GATE_MODULE) >= 0) Modules.removeCached(layout.GATE_MODULE);
}

/** What the updater's other modules use. */
export const gate = {
  take,
  announcement,
  restart,
  release,
  note,
  noted,
  noteCause,
  isAppCode,
  keptBytes,
  summary,
};

export type Gate = typeof gate;
