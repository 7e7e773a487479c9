/**
 * Lamport's replicated state machine: the witness's answers give the commands in the total order.
 * A state is taken only if it has the stored digest, or is the first to be offered for it. So a
 * member can stop, but cannot skip a command or go its own way.
 */
import { MARK_BYTES, type Outcome, WORK_PER_CHARACTER_MAX } from "../values/port.js";
import { answerSubmission, type Hub, type Machine, tellError } from "./machine.js";
import { weightOf } from "./weight.js";
import {
  type Answer,
  ANSWER_BODY,
  ANSWER_EPOCH,
  ANSWER_HISTORY_END,
  ANSWER_IS_STORED,
  ANSWER_KIND,
  ANSWER_MISSING_SEQUENCE,
  ANSWER_NOTICE,
  ANSWER_SIZE_MAX,
  ANSWER_WORK_MAX,
  APPLIED,
  BASE,
  BASE_DIGEST,
  BASE_LENGTH,
  BASE_OFFSET,
  BASE_PIECE,
  BASE_POSITION,
  BASE_VERSION,
  type BasePiece,
  COMMANDS,
  DISAGREES,
  type Entry,
  ENTRY_DIGEST,
  ENTRY_OWN_SEQUENCE,
  ENTRY_TEXT,
  ENTRY_VERSION,
  NO_DIGEST,
  NO_LIMIT,
  NO_TROUBLE,
  NOTHING,
  OLD_VERSION,
  OUT_OF_MEMORY,
  OUTGREW,
  SETTLED,
  THREW,
  TOO_SLOW,
  UPLOAD,
} from "./wire.js";

const WARNING_SHARE = 0.5;
/** A state and a command together may come to this share of the limit on a state. */
const STEP_SHARE_MAX = 1.5;
const TOO_LARGE = "state too large";

export function troubleWord(trouble: number): string {
  if (trouble === OUT_OF_MEMORY) return "out of memory";
  if (trouble === TOO_SLOW) return "too slow";
  return trouble === OLD_VERSION ? "old version" : "disagrees";
}

/** Brings `replica.state` up to the text, and tells the app. No command stands for history. */
function showState(hub: Hub, machine: Machine, commandText?: string): void {
  const values = hub.platform.values;
  hub.isStepping = true;
  machine.replica.state = values.fromCanonical(machine.text);
  const command = commandText === undefined ? undefined : values.fromCanonical(commandText);
  hub.isStepping = false;
  machine.hasUntoldChange = false;
  for (const fn of machine.onChange) hub.platform.callApp(fn, machine.replica.state, command);
}

/** The next tick tries again. The witness and the app are told only the first time. */
export function stop(hub: Hub, machine: Machine, trouble: number, detail: string): void {
  const isNew = machine.trouble !== trouble;
  hub.isStepping = false;
  machine.answer = undefined;
  machine.trouble = trouble;
  machine.parts = "";
  machine.isReportDue = isNew;
  if (isNew)
    tellError(
      hub,
      machine,
      `${troubleWord(trouble)}: at command ${machine.position + 1}, ${detail}`,
    );
  if (trouble !== OUT_OF_MEMORY && machine.hasUntoldChange) showState(hub, machine);
}

function isTooNew(hub: Hub, machine: Machine, version: number): boolean {
  const isNewer = version > machine.ownVersion;
  if (isNewer) stop(hub, machine, OLD_VERSION, `the log needs version ${version}`);
  return isNewer;
}

function adopt(hub: Hub, machine: Machine, text: string, digest: number, position: number): void {
  machine.epoch = (machine.answer as Answer)[ANSWER_EPOCH];
  machine.text = text;
  machine.textDigest = digest;
  machine.position = position;
  machine.trouble = NO_TROUBLE;
  machine.otherDigest = NO_DIGEST;
  machine.parts = "";
  hub.isStepping = false;
}

/** Counting takes a board time, and most texts are too short to reach half of a limit. */
function isSlight(answer: Answer, text: string): boolean {
  return (
    text.length * (1 + MARK_BYTES) < WARNING_SHARE * answer[ANSWER_SIZE_MAX] &&
    text.length * WORK_PER_CHARACTER_MAX < WARNING_SHARE * answer[ANSWER_WORK_MAX]
  );
}

function weigh(hub: Hub, answer: Answer, text: string): number {
  return weightOf(hub.platform.values, text, answer[ANSWER_SIZE_MAX], answer[ANSWER_WORK_MAX]);
}

function warnOfSize(
  hub: Hub,
  machine: Machine,
  share: number,
  size: number,
  sizeMax: number,
): void {
  if (size < share * sizeMax || share <= machine.warnedShare) return;
  machine.warnedShare = share;
  const news = share < 1 ? "state over half of its limit" : TOO_LARGE;
  hub.platform.warn(`${machine.subject}: ${news}: ${size} of ${sizeMax}`);
}

/** Only the member that is first to apply a command judges its size, and all others follow it. */
function outgrows(hub: Hub, machine: Machine, answer: Answer, text: string): boolean {
  if (isSlight(answer, text)) return false;
  const size = weigh(hub, answer, text);
  const isOver = size > answer[ANSWER_SIZE_MAX] && size > weigh(hub, answer, machine.text);
  warnOfSize(hub, machine, isOver ? 1 : WARNING_SHARE, size, answer[ANSWER_SIZE_MAX]);
  return isOver;
}

/**
 * A step that a member has no room for would stop it for good, and never be judged. Sizes decide
 * that beforehand, since a member cannot tell such a shortage from one that passes.
 */
function isTooLargeToTry(hub: Hub, machine: Machine, answer: Answer, commandText: string): boolean {
  if (isSlight(answer, commandText)) return false;
  const sizeMax = answer[ANSWER_SIZE_MAX];
  const stateSize = Math.min(weigh(hub, answer, machine.text), sizeMax);
  return stateSize + weigh(hub, answer, commandText) > STEP_SHARE_MAX * sizeMax;
}

/** A state that grew before this member came may be far beyond what its lease allows. */
function isTooSlow(hub: Hub, machine: Machine, text: string): boolean {
  const workMax = STEP_SHARE_MAX * hub.workMax;
  const isSlow =
    text.length * WORK_PER_CHARACTER_MAX > workMax && hub.platform.values.workOf(text) > workMax;
  if (isSlow) stop(hub, machine, TOO_SLOW, "a step would outlast leaseMs");
  return isSlow;
}

function reduce(hub: Hub, machine: Machine, entry: Entry): Outcome | undefined {
  const reducer = machine.isVersioned
    ? (before: unknown, command: unknown) => machine.reducer(before, command, entry[ENTRY_VERSION])
    : machine.reducer;
  return hub.platform.values.step(reducer, machine.text, entry[ENTRY_TEXT]);
}

function takeEntry(hub: Hub, machine: Machine, answer: Answer, entry: Entry): void {
  if (isTooNew(hub, machine, entry[ENTRY_VERSION])) return;
  const isFirstTry = entry[ENTRY_DIGEST] === NO_DIGEST;
  const isJudged = isFirstTry && answer[ANSWER_SIZE_MAX] !== NO_LIMIT;
  const position = machine.position + 1;
  let outcome = OUTGREW;
  let rejection: unknown = TOO_LARGE;
  let text = machine.text;
  hub.isStepping = true;
  if (
    entry[ENTRY_TEXT] !== "" &&
    !(isJudged && isTooLargeToTry(hub, machine, answer, entry[ENTRY_TEXT]))
  ) {
    if (isTooSlow(hub, machine, text)) return;
    const result = reduce(hub, machine, entry);
    if (!result) return;
    if (result.text === undefined) {
      outcome = THREW;
      rejection = result.error ?? "the reducer threw";
      // Format 1 took results that are refused now, and may have acknowledged this command.
      const isOfFormat1 = isFirstTry && !isJudged;
      if (isOfFormat1 && `${rejection}`.indexOf("be replicated") > 0) {
        return stop(hub, machine, DISAGREES, `${rejection}`);
      }
    } else if (!isJudged || !outgrows(hub, machine, answer, result.text)) {
      outcome = APPLIED;
      rejection = undefined;
      text = result.text;
    }
  }
  const digest = hub.platform.values.digest(text);
  if (!isFirstTry && digest !== entry[ENTRY_DIGEST]) {
    machine.otherDigest = digest;
    return stop(hub, machine, DISAGREES, "this member gets another state");
  }
  const own = hub.platform.keep(
    machine.submissions,
    (each) => each.sequence === entry[ENTRY_OWN_SEQUENCE],
  )[0] as Machine["held"];
  if (own) {
    own.isLogged = true;
    // When it reads its own rejection again, the log no longer says what was thrown.
    if (entry[ENTRY_TEXT] !== "" || own.rejection === undefined) own.rejection = rejection;
  }
  machine.held = own;
  machine.outcome = own || isFirstTry ? outcome : SETTLED;
  adopt(hub, machine, text, digest, position);
  if (outcome !== APPLIED) return;
  machine.hasUntoldChange = true;
  if (position > answer[ANSWER_HISTORY_END]) showState(hub, machine, entry[ENTRY_TEXT]);
}

function takePiece(hub: Hub, machine: Machine, base: BasePiece): void {
  if (isTooNew(hub, machine, base[BASE_VERSION])) return;
  hub.isStepping = true;
  if (base[BASE_OFFSET] === 0) machine.parts = "";
  machine.parts += base[BASE_PIECE];
  machine.otherDigest = base[BASE_DIGEST];
  if (machine.parts.length < base[BASE_LENGTH]) {
    hub.isStepping = false;
    return;
  }
  const text = base[BASE_LENGTH] === 0 ? machine.initialText : machine.parts;
  const digest = hub.platform.values.digest(text);
  // Short of memory, Espruino cuts a text that it joins.
  if (base[BASE_LENGTH] > 0 && digest !== base[BASE_DIGEST]) return;
  if (isTooSlow(hub, machine, text)) return;
  machine.held = undefined;
  machine.outcome = SETTLED;
  machine.hasUntoldChange = true;
  adopt(hub, machine, text, digest, base[BASE_POSITION]);
}

/** What an answer says of the report that it answers. It must be taken before the state moves on. */
function takeVerdicts(hub: Hub, machine: Machine, answer: Answer): void {
  const held = machine.held;
  const notice = answer[ANSWER_NOTICE];
  if (answer[ANSWER_IS_STORED] === 1) {
    if (held && machine.hasUntoldChange) showState(hub, machine);
    machine.held = undefined;
    machine.outcome = SETTLED;
    answer[ANSWER_IS_STORED] = 0;
    if (held) answerSubmission(hub, machine, held, held.rejection);
  }
  for (const each of machine.submissions) {
    if (each.sequence === answer[ANSWER_MISSING_SEQUENCE]) {
      machine.isReportDue = true;
      answerSubmission(hub, machine, each, "unknown outcome");
    }
  }
  const isNews = notice !== "" && notice !== machine.lastNotice;
  machine.lastNotice = notice;
  if (isNews) tellError(hub, machine, notice);
}

/** Does one command's worth of the answer. It leaves `hub.isStepping` set if memory ran short. */
export function takeStep(hub: Hub, machine: Machine, answer: Answer): void {
  const kind = answer[ANSWER_KIND];
  const body = answer[ANSWER_BODY];
  takeVerdicts(hub, machine, answer);
  if (hub.isClosed) return;
  if (kind !== NOTHING || answer[ANSWER_NOTICE] !== "") machine.isReportDue = true;
  if (kind === UPLOAD) machine.uploadOffset = body as number;
  if (kind === BASE) takePiece(hub, machine, body as BasePiece);
  if (kind === COMMANDS) takeEntry(hub, machine, answer, (body as Entry[]).shift() as Entry);
  if (hub.isStepping) return;
  if (kind !== COMMANDS || (body as Entry[]).length === 0) machine.answer = undefined;
  const isCaughtUp = machine.position >= answer[ANSWER_HISTORY_END];
  if (isCaughtUp && machine.hasUntoldChange) showState(hub, machine);
}
