/** How one board's update ended, in words: what runs there now, and what to do. */
import * as wire from "../../firmware/core/update/wire.js";
import { StorageFull } from "../flash/espruino/upload.js";
import type { Interruption, Outcome, Phase, Plan } from "./conversation.js";
import type { Row } from "./remote-board.js";

export const EARLIER_RELEASE =
  "The board was flashed by an earlier release, and takes no updates. Flash it once more with `driftlock flash`; from then on it needs no cable.";
export const OTHER_FOLDER =
  "The board does not have this data folder's key: it was flashed from another folder, or its login has since been revoked. Give the --data folder that flashed it, or flash it again.";
export const UNKNOWN_BOARD =
  "Neither the gateway nor the data folder knows this board. Check the id and --data, or set it up with `driftlock flash`.";
export const STOPPED = "Stopped. The board keeps its app.";

const NO_UPDATER =
  "The board has no updater. Flash it once more with `driftlock flash`: the script of `build` installs none, and an app that rewrites driftlock.json disables it. A NodeMCU gets one only if its firmware has the `crypto` module.";
export const EXPOSED =
  "But Storage was too full to put the code first, so a write to Storage may crash the app. Erase files, and run `driftlock flash`.";
const LOW_MEMORY =
  "The board's app leaves too little memory to take an update. Use `driftlock flash`.";
const OLD_APP_RUNS = "The board went back to its old app.";
const ASK_AGAIN = "Run the same command again to see which.";

export interface Circumstances {
  row: Row | undefined;
  buildId: string | undefined;
  syncMs: number;
  /** Gives the source line of a board's report. */
  describeReport(report: string): string;
}

export function describeOutcome(outcome: Outcome, circumstances: Circumstances): string {
  const { buildId } = circumstances;
  switch (outcome.kind) {
    case "kept":
      return `runs build ${buildId}. ${describePlan(outcome.plan)}`;
    case "unchanged":
      return `already runs build ${buildId}. Sent nothing.`;
    case "undone":
      return "rolled back to what it ran before its last update.";
    case "busy":
      return `Another update of this board is under way. Let it end, and run this again. One whose command was killed ends within ${wire.DESK_SILENCE_MS_MAX / 1000} s.`;
    case "superseded":
      return "Another update reached the board before this one's result was known. Run the command again once that has ended.";
    case "unfit":
      return outcome.error.message;
    case "refused":
      return describeRefusal(outcome.cause);
    case "failed":
      return describeFailure(outcome.cause, circumstances);
    default:
      return describeInterruption(outcome.kind, outcome.phase, circumstances.row);
  }
}

function describePlan({ changed, unchanged }: Plan): string {
  const sent = changed.filter(({ text }) => text !== "");
  const bytes = sent.reduce((sum, { text }) => sum + text.length, 0);
  const removed = changed.filter((file) => !sent.includes(file)).map(({ name }) => name);
  return [
    `Sent ${sent.map(({ name }) => name).join(", ") || "nothing"} (${bytes} bytes)`,
    ...(removed.length > 0 ? [`removed ${removed.join(", ")}`] : []),
    `${unchanged.length} unchanged.`,
  ].join("; ");
}

function describeRefusal(cause: string): string {
  if (cause === wire.NO_WAY_BACK) {
    return "The board has nothing to roll back to. It keeps one step, which a rollback, a flash or an update that fails uses up.";
  }
  return cause === wire.NO_ROOM
    ? new StorageFull("Storage is too full to hold the old files beside the new.").message
    : `The board refused the update (${cause}), and keeps its old app.`;
}

function describeFailure(cause: string, { syncMs, describeReport }: Circumstances): string {
  if (cause === wire.NO_WAY_BACK) {
    return "The new app failed, and has removed files that the board needs to go back, so it still runs. Send an app that works.";
  }
  const causes: Record<string, string> = {
    [wire.INTERRUPTED]: "Every try was cut short: check the board's power and signal.",
    [wire.NEVER_CONNECTED]: "The new app never called connect().",
    [wire.NEVER_SYNCED]: `The new app did not sync within ${syncMs / 1000} s (--timeout).`,
    [wire.NO_MEMORY]:
      "The new app leaves too little memory to take another update, so only `driftlock flash` installs it.",
    [wire.RESTARTED]: "The new app hung or restarted, or the power failed, in its first moments.",
  };
  const what = cause.startsWith(wire.THREW)
    ? `The new app threw: ${describeReport(cause.slice(wire.THREW.length)).replace(/\.$/, "")}.`
    : (causes[cause] ?? `The update failed (${cause}).`);
  return `${what} ${OLD_APP_RUNS}`;
}

function describeInterruption(kind: Interruption, phase: Phase, row: Row | undefined): string {
  if (kind === "wrong key") return OTHER_FOLDER;
  if (kind === "no updater") return NO_UPDATER;
  if (kind === "low memory") return LOW_MEMORY;
  const what = kind === "cancelled" ? "Stopped" : "The board stopped answering";
  switch (phase) {
    case "trial":
      return `${what} while it tried the new app. By itself it keeps that or goes back. ${ASK_AGAIN}`;
    case "undoing":
      return `${what} before the rollback was confirmed. \`driftlock status\` shows which build runs.`;
    case "sending":
      return `${what} in mid-update. It goes back to its old app by itself.`;
    default:
      return kind === "cancelled" ? STOPPED : describeSilence(row);
  }
}

function describeSilence(row: Row | undefined): string {
  if (!row) {
    return "The board did not answer, and no gateway has a row for it. Check that both are running, and the broker and prefix. Only `driftlock flash` moves a board to another broker.";
  }
  if (!row.online && row.condition !== "asleep") {
    return `The board is ${row.condition}, and keeps its app. Run this again when it is back.`;
  }
  return row.appErrors === null
    ? `${EARLIER_RELEASE} On an outside broker, first check that its ACL has the desk/ and app/ topics.`
    : "The board is connected but did not answer, and keeps its app. `driftlock logs` may show why.";
}
