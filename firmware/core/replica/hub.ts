/**
 * Runs a member's replicas from timers of their own. A shortage of memory ends Espruino's whole
 * handler, so none of this may run under the one that reads the socket or renews the lease.
 */
import { CLOSING } from "../clock.js";
import type { MemberLink } from "../group/member.js";
import { NO_MARK, REPLICA_CHANNEL } from "../group/wire.js";
import { answerSubmission, type Hub, keyOf, type Machine, type ReplicaPort } from "./machine.js";
import { stop, takeStep } from "./reading.js";
import {
  type Answer,
  ANSWER_IS_FIRST,
  ANSWER_KIND,
  ANSWER_NAME,
  ANSWER_NOTICE,
  ANSWER_SERIAL,
  BASE,
  COMMANDS,
  NO_SEQUENCE,
  NO_TROUBLE,
  NOTHING,
  OUT_OF_MEMORY,
  type ReportFields,
  SETTLED,
  SHORT_STATE_LENGTH_MAX,
  UPLOAD,
} from "./wire.js";

/** A stopped replica tries again at each tick, so twice at least before a submitter's turn ends. */
const TICKS_PER_LEASE = 3;
/** Escaped, the least fits NodeMCU's packet, and the most the witness's limit on a message. */
const PIECE_LENGTH_MIN = 500;
const PIECE_LENGTH_MAX = 8000;
const PIECES_PER_FULL_STATE = 16;
/** A step may begin a fifth of a lease after the last renewal. */
const LEASE_SHARE_LEFT = 0.8;
/** Of what is then left before `lost`, since the answer to the next renewal may wait behind a second step. */
const STEP_SHARE = 0.45;
/** A few fields, which take less than the step's other work. */
const WORK_MIN = 1000;

function report(hub: Hub, machine: Machine): void {
  const sizeMax = hub.platform.values.stateBytesMax;
  const offset = machine.uploadOffset;
  let piece = machine.text.length > SHORT_STATE_LENGTH_MAX ? "" : machine.text;
  machine.isReportDue = false;
  machine.uploadOffset = undefined;
  if (offset !== undefined) {
    const length = Math.max(PIECE_LENGTH_MIN, Math.floor(sizeMax / PIECES_PER_FULL_STATE));
    piece = hub.platform.cut(machine.text, offset, Math.min(length, PIECE_LENGTH_MAX));
  }
  const oldest = machine.submissions[0] as Machine["held"];
  const from = offset ?? 0;
  const fields: ReportFields = [
    machine.subject,
    machine.serial,
    machine.ownVersion,
    sizeMax,
    machine.epoch,
    machine.position,
    machine.textDigest,
    machine.outcome,
    machine.trouble,
    machine.otherDigest,
    machine.parts.length,
    oldest && oldest.isLogged ? oldest.sequence : NO_SEQUENCE,
    from,
    piece,
    hub.workMax,
  ];
  hub.link.sendOn(REPLICA_CHANNEL, fields);
}

function workSoon(hub: Hub): void {
  if (!hub.isClosed) hub.platform.setTimer(hub, hub.wake, 0);
}

function putInLine(hub: Hub, machine: Machine): void {
  if (!machine.isInLine) hub.line.push(machine);
  machine.isInLine = true;
  workSoon(hub);
}

export function reportSoon(hub: Hub, machine: Machine): void {
  machine.isReportDue = true;
  putInLine(hub, machine);
}

function work(hub: Hub): void {
  const machine = hub.line[0] as Machine | undefined;
  if (!machine) return;
  // Before the step, which may never return.
  workSoon(hub);
  if (hub.isStepping) {
    stop(hub, machine, OUT_OF_MEMORY, "it will try again");
  } else if (machine.answer) {
    try {
      takeStep(hub, machine, machine.answer);
    } catch (error) {
      // Lua's shortage is an error. The app's own never come here.
      stop(hub, machine, OUT_OF_MEMORY, `${error}`);
    }
  }
  if (hub.isStepping || machine.answer) return;
  machine.isInLine = false;
  hub.line.shift();
  if (machine.isReportDue) report(hub, machine);
  if (hub.line.length === 0) hub.platform.setTimer(hub);
}

function reportAll(hub: Hub): void {
  for (const machine of hub.machines) {
    machine.isKnownToWitness = false;
    reportSoon(hub, machine);
  }
}

function takeAnswer(hub: Hub, answer: Answer): void {
  const machine = hub.byKey[keyOf(answer[ANSWER_NAME])];
  const kind = answer[ANSWER_KIND];
  // Reporting on an answer that it cannot use would bring the same one back at once, without end.
  const isUsable = kind === NOTHING || kind === COMMANDS || kind === BASE || kind === UPLOAD;
  if (!machine || !isUsable) return;
  if (answer[ANSWER_IS_FIRST] === 1 && machine.isKnownToWitness) reportAll(hub);
  // A report that the witness has missed goes again at the next tick. Sent at once, it would turn one
  // repeated answer into a second stream of them.
  machine.isKnownToWitness = answer[ANSWER_SERIAL] === machine.serial;
  if (!machine.isKnownToWitness) return;
  // One that it replaces had nothing to read, and said nothing that will not be said again.
  machine.answer = answer;
  if (kind !== NOTHING || answer[ANSWER_NOTICE] !== "") machine.serial++;
  putInLine(hub, machine);
}

/** A replica at rest reports only in its turn, so that many cost no more than one. */
function tick(hub: Hub): void {
  const member = hub.link.linkedMember;
  hub.platform.setTimer(hub.ticker, () => tick(hub), member.leaseMs / TICKS_PER_LEASE);
  if (hub.machines.length === 0 || member.mark === NO_MARK) return;
  reportSoon(hub, hub.machines[hub.tickCount % hub.machines.length]);
  hub.tickCount++;
  for (const machine of hub.machines) {
    const isAtRest = machine.outcome === SETTLED && machine.submissions.length === 0;
    if (isAtRest && machine.trouble === NO_TROUBLE && machine.isKnownToWitness) continue;
    reportSoon(hub, machine);
    // It may be days before this member can read on to its own commands.
    if (machine.trouble > OUT_OF_MEMORY) giveUpLogged(hub, machine);
  }
}

function giveUpLogged(hub: Hub, machine: Machine): void {
  for (const each of machine.submissions) {
    if (each.isLogged)
      hub.platform.setTimer(each, () => answerSubmission(hub, machine, each, "unknown outcome"), 0);
  }
}

function takeClosing(hub: Hub): void {
  hub.isClosed = true;
  hub.platform.setTimer(hub);
  hub.platform.setTimer(hub.ticker);
  for (const machine of hub.machines) giveUpLogged(hub, machine);
}

export function startHub(link: MemberLink, platform: ReplicaPort): Hub {
  const member = link.linkedMember;
  const stepMsMax = STEP_SHARE * (LEASE_SHARE_LEFT * member.leaseMs - member.guardMs);
  const hub: Hub = {
    platform,
    link,
    machines: [],
    byKey: {},
    line: [],
    workMax: Math.max(WORK_MIN, Math.floor(stepMsMax * platform.workPerMs)),
    wake: () => work(hub),
    ticker: {},
    tickCount: 0,
  };
  member.onReplica = (message) => takeAnswer(hub, message as Answer);
  member.onSeated = () => reportAll(hub);
  link.linkedClock.on("connect", () => reportAll(hub));
  link.linkedClock.on(CLOSING as "sync", () => takeClosing(hub));
  tick(hub);
  return hub;
}
