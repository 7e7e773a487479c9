/** The receiving half of a channel: frames are checked, and messages are taken once and in order. */
import { LAMPORT_LEAD_MAX } from "../limits.js";
import { NO_STAMP } from "../order/lamport.js";
import { FORMAT_FIELD, NO_BOOT, WIRE_FORMAT } from "../wire.js";
import type { Link, Member, MutexPort } from "./member.js";
import { grantFirsts, requestsOf, takeMessage } from "./rules.js";
import { oweReceipt, sendAfresh, takeReceipt } from "./sending.js";
import {
  ACKNOWLEDGE,
  FIRST_MESSAGE,
  type Frame,
  KIND,
  type Message,
  MESSAGES_PER_FRAME,
  NO_ROSTER,
  OFFSET,
  RECEIPT,
  RECEIVER_BOOT,
  RELEASE,
  REQUEST,
  ROSTER,
  SENDER,
  SENDER_BOOT,
  STAMP,
  SUBJECT,
} from "./wire.js";

/** Frames repeat, and a warning need not. */
function warnOnce(port: MutexPort, member: Member, text: string): void {
  if (text !== member.lastWarning) port.warn(text);
  member.lastWarning = text;
}

function parseFrame(port: MutexPort, member: Member, text: string): Frame | undefined {
  // A stamp raises the Lamport clock, and flash keeps that for good.
  const countMax = member.order.raise(NO_STAMP) + LAMPORT_LEAD_MAX;
  const isCount = (value: unknown): boolean =>
    typeof value === "number" && value === Math.floor(value) && value >= 0 && value < countMax;
  let sound: Frame | undefined;
  try {
    const frame = port.fromJson(text) as Frame;
    let isSound =
      frame[FORMAT_FIELD] === WIRE_FORMAT && frame.length <= FIRST_MESSAGE + MESSAGES_PER_FRAME;
    for (const at of [SENDER_BOOT, RECEIVER_BOOT, RECEIPT, OFFSET]) {
      isSound = isSound && isCount(frame[at]);
    }
    for (let at = FIRST_MESSAGE; isSound && at < frame.length; at++) {
      const message = frame[at] as Message;
      isSound =
        isCount(message[STAMP]) &&
        (message[KIND] === REQUEST
          ? port.isName(message[SUBJECT] as string)
          : message[KIND] === ACKNOWLEDGE || message[KIND] === RELEASE);
    }
    if (isSound && frame[SENDER_BOOT] !== NO_BOOT) sound = frame;
  } catch {
    // Whatever cannot even be read is malformed.
  }
  return sound;
}

/** The boots before this one are dead, and their requests go. It must learn this member's first. */
export function resetLink(port: MutexPort, member: Member, link: Link, boot: number): void {
  link.boot = boot;
  link.isOpen = false;
  link.takenCount = 0;
  link.heardStamp = NO_STAMP;
  link.receiptCount = 0;
  link.outbox = [];
  member.queue = port.filter(member.queue, (each) => each.rank !== link.rank);
  for (const own of requestsOf(port, member, member.rank)) {
    link.outbox.push([REQUEST, own.stampedAt, own.subject]);
  }
  sendAfresh(port, member, link);
}

/** Any other is a repeat, or follows one that was lost. */
function isNextMessage(frame: Frame, at: number, link: Link): boolean {
  return frame[OFFSET] + at - FIRST_MESSAGE === link.takenCount;
}

export function takeFrame(port: MutexPort, member: Member, text: string): void {
  const frame = parseFrame(port, member, text);
  if (!frame) return warnOnce(port, member, "mutex: malformed frame");
  const link = port.filter(member.links, (each) => each.id === frame[SENDER])[0] as
    | Link
    | undefined;
  const isGreeting = frame[ROSTER] !== NO_ROSTER;
  if (!link || (isGreeting && frame[ROSTER] !== member.roster)) {
    return warnOnce(port, member, "mutex: member lists differ");
  }
  if (frame[RECEIVER_BOOT] > member.boot) {
    return warnOnce(port, member, "mutex: Storage was erased; restart all members");
  }
  if (isGreeting && frame[SENDER_BOOT] > link.boot) {
    resetLink(port, member, link, frame[SENDER_BOOT]);
  }
  // An earlier boot is answered too, since that is how a board learns that its Storage was erased.
  if (isGreeting || frame.length > FIRST_MESSAGE) oweReceipt(port, member, link);
  // Only a frame that names this boot was surely sent after it began.
  if (frame[SENDER_BOOT] !== link.boot || frame[RECEIVER_BOOT] !== member.boot) return;
  takeReceipt(port, member, link, frame[RECEIPT]);
  for (let at = FIRST_MESSAGE; at < frame.length; at++) {
    if (isNextMessage(frame, at, link)) takeMessage(port, member, link, frame[at] as Message);
  }
  grantFirsts(port, member);
}
