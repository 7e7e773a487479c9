/** The sending half of a reliable FIFO channel: number each message, and repeat until a receipt. */
import { PROTOCOL } from "../port.js";
import { NO_BOOT, WIRE_FORMAT } from "../wire.js";
import type { Link, Member, MutexPort } from "./member.js";
import { type Frame, type Message, MESSAGES_PER_FRAME, NO_ROSTER } from "./wire.js";

const RESEND_MS_MIN = 1000;
const RESEND_MS_MAX = 8000;
/** A receipt waits this long for a message to ride on. */
const RECEIPT_DELAY_MS = 200;

/** Sends a receipt, and the next messages that are not out. With no connection, nothing is retried. */
export function transmit(port: MutexPort, member: Member, link: Link): void {
  const frame: Frame = [
    WIRE_FORMAT,
    member.clock.id,
    member.boot,
    link.boot,
    link.takenCount,
    link.isOpen ? NO_ROSTER : member.roster,
    link.receiptCount + link.outCount,
  ];
  const end = Math.min(link.outbox.length, link.outCount + MESSAGES_PER_FRAME);
  for (; link.outCount < end; link.outCount++) frame.push(link.outbox[link.outCount]);
  link.isReceiptDue = false;
  port.setTimer(link.receiptTimer);
  if (member.clock.publish(member.topicStem + link.id, port.toJson(frame), PROTOCOL)) {
    awaitReceipt(port, member, link);
  }
}

function awaitReceipt(port: MutexPort, member: Member, link: Link): void {
  if (link.isResendDue || (link.isOpen && link.outbox.length === 0)) return;
  link.isResendDue = true;
  const resend = (): void => {
    link.resendMs = Math.min(2 * link.resendMs, RESEND_MS_MAX);
    link.isResendDue = false;
    link.outCount = 0;
    transmit(port, member, link);
  };
  port.setTimer(link, resend, link.resendMs);
}

export function stopResending(port: MutexPort, link: Link): void {
  link.resendMs = RESEND_MS_MIN;
  link.isResendDue = false;
  port.setTimer(link);
}

/** Starts from the oldest message without a receipt, as after a new connection. */
export function sendAfresh(port: MutexPort, member: Member, link: Link): void {
  stopResending(port, link);
  link.outCount = 0;
  transmit(port, member, link);
}

/** A member that has not been heard of will be told of the requests that are open by then. */
export function post(port: MutexPort, member: Member, link: Link, message: Message): void {
  if (link.boot === NO_BOOT) return;
  link.outbox.push(message);
  transmit(port, member, link);
}

export function takeReceipt(port: MutexPort, member: Member, link: Link, receipt: number): void {
  const count = receipt - link.receiptCount;
  if (count > link.outbox.length || (count <= 0 && link.isOpen)) return;
  for (let each = 0; each < count; each++) link.outbox.shift();
  link.isOpen = true;
  link.receiptCount = receipt;
  link.outCount = Math.max(0, link.outCount - count);
  stopResending(port, link);
  if (link.outCount < link.outbox.length) transmit(port, member, link);
  else awaitReceipt(port, member, link);
}

export function oweReceipt(port: MutexPort, member: Member, link: Link): void {
  if (link.isReceiptDue) return;
  link.isReceiptDue = true;
  port.setTimer(link.receiptTimer, () => transmit(port, member, link), RECEIPT_DELAY_MS);
}
