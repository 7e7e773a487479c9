/**
 * The module `driftlock-update-answer`. Every message from the desk passes here, whether the app or the
 * updater is running. An app holds it only while it answers, and each function costs that app memory.
 */
import * as wire from "../../core/update/wire.js";
import { hasFree, INVENTORY_VARIABLES } from "./free-variables.js";
import { counter, noted, storage } from "./journal.js";
import * as layout from "./layout.js";
import { restart } from "./restart.js";

/** HMAC-SHA1, in hex. */
function mac(text: string): string {
  for (let at = layout.FORMAT.length; at < 2 * layout.BLOCK_BYTES; at += layout.BLOCK_BYTES) {
    const block = storage.read(layout.KEY_FILE, at, layout.BLOCK_BYTES) as string;
    text = E.toString([require("crypto").SHA1(E.toString(block, text))]);
  }
  let digits = "";
  for (let at = 0; at < text.length; at++)
    digits += (256 + text.charCodeAt(at)).toString(16).substr(1);
  return digits;
}

/** The fields of a STATUS. */
function status(isReceiving: unknown): string {
  const kind = noted(layout.KIND_AT);
  let cause = noted(layout.CAUSE_AT, wire.CAUSE_BYTES_MAX);
  let phase = wire.FAILED;
  if (kind === layout.BY_FLASH) phase = wire.FLASHED;
  else if (storage.read(layout.UPDATING_FILE)) {
    phase = wire.WORKING;
    if (!cause && noted(layout.TRIED_AT)) phase = wire.ON_TRIAL;
    if (!cause && isReceiving && !noted(layout.WRITTEN_AT)) phase = wire.RECEIVING;
  } else if (noted(layout.KEPT_AT) && !cause) phase = wire.KEPT;
  else if (kind !== wire.BEGIN && noted(layout.ENTERED_AT)) phase = wire.UNDONE;
  else cause = cause || wire.INTERRUPTED;
  return `${counter},${phase},${noted(layout.EXPOSED_AT) && wire.EXPOSED}${cause}`;
}

/** Why a fresh BEGIN or UNDO is not taken, if it is not. An app on trial must never become the way back. */
function begin(kind: string, newCounter: number): string | void {
  const isUpdating = storage.read(layout.UPDATING_FILE);
  if (isUpdating && !(kind === wire.UNDO && noted(layout.TRIED_AT))) return wire.BUSY;
  if (kind === wire.UNDO && !storage.read(layout.UNDO_FILE)) return wire.NO_WAY_BACK;
  const spent = storage.list(/^driftlock\.u\d+$/);
  const journal = layout.JOURNAL_PREFIX + newCounter;
  try {
    // The counter is spent before anything else happens.
    storage.write(journal, layout.FORMAT + kind, 0, layout.JOURNAL_BYTES);
    if (!isUpdating) storage.write(layout.UPDATING_FILE, layout.FORMAT);
  } catch {
    return wire.NO_ROOM;
  }
  for (const name of spent) if (name !== journal) storage.erase(name);
  restart();
}

function inventory(): string {
  const fields = require("driftlock-update-inventory").listInventory(mac);
  Modules.removeCached(layout.INVENTORY_MODULE);
  return fields;
}

/** The body of the answer to a signed message, unless it has none or `takeStep` gives it. */
function answerTo(body: string, send: UpdateAnswer, takeStep?: StepTaker): string | void {
  const head = body.substr(0, wire.HEAD_BYTES_MAX).split(",").slice(0, wire.FIRST_FIELD);
  const kind = head[wire.KIND_FIELD];
  const given = +head[wire.COUNTER_FIELD];
  const echo = `,${given},${head[wire.STEP_FIELD]}`;
  const isOpening = kind === wire.BEGIN || kind === wire.UNDO;
  if (kind !== kind.toUpperCase()) return;
  if (kind === wire.ASK_INVENTORY) {
    const hasRoom = takeStep || hasFree(INVENTORY_VARIABLES);
    return wire.INVENTORY + echo + (hasRoom ? inventory() : "");
  }
  if (isOpening && given > counter) {
    const refusal = begin(kind, given);
    return refusal
      ? `${wire.REFUSAL}${echo},${refusal}`
      : `${wire.STATUS}${echo},${given},${wire.WORKING},`;
  }
  if (!takeStep || given !== counter || isOpening || kind === wire.ASK_STATUS)
    return `${wire.STATUS}${echo},${status(takeStep)}`;
  takeStep(
    kind,
    +head[wire.STEP_FIELD],
    body.substr(kind.length + echo.length + 1),
    (answerKind, fields) => {
      const answer = answerKind + echo + fields;
      send(wire.UPDATE_MARK + mac(answer) + answer);
    },
  );
}

/** Without `text`, the board says its status unasked. Only the updater's own boot gives `takeStep`. */
exports.answerDesk = (text: string | undefined, send: UpdateAnswer, takeStep?: StepTaker): void => {
  // An app that has rewritten the settings has mixed the kept part with the rest.
  const isSetUp =
    takeStep || (storage.read(layout.SETTINGS_FILE) || "").indexOf(layout.KEPT_SETTINGS_END) > 0;
  if (!isSetUp || storage.read(layout.KEY_FILE, 0, 1) !== layout.FORMAT)
    return void send(wire.NO_UPDATER);
  let body = `${wire.ASK_STATUS},${counter},0`;
  if (text) {
    body = text.substr(wire.UPDATE_MARK.length + wire.MAC_DIGITS);
    if (mac(body) !== text.substr(wire.UPDATE_MARK.length, wire.MAC_DIGITS))
      return void send(wire.BAD_MAC);
  }
  const answer = answerTo(body, send, takeStep);
  if (answer) send(wire.UPDATE_MARK + mac(answer) + answer);
};
