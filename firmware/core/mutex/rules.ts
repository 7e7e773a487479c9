/** Lamport's five rules for mutual exclusion (CACM 21(7), 1978), with one queue for all the locks. */
import type { Cancel } from "../api.js";
import { MEMBERS_MAX } from "../group/wire.js";
import type { Grant, GroupError, LockOptions } from "../group-api.js";
import { NO_STAMP } from "../order/lamport.js";
import { type Link, type Member, type MutexPort, type Request, tick } from "./member.js";
import { post } from "./sending.js";
import { ACKNOWLEDGE, KIND, type Message, RELEASE, REQUEST, STAMP, SUBJECT } from "./wire.js";

const OWN_REQUESTS_MAX = 8;
/** A request is refused once an outbox is this long. Acknowledgements and releases may double it. */
const BACKLOG_MAX = 16;

/** The total order as one number, which serves as the token. */
function placeOf(request: Request): number {
  return request.stampedAt * MEMBERS_MAX + request.rank;
}

export function requestsOf(port: MutexPort, member: Member, rank: number): Request[] {
  return port.filter(member.queue, (each) => each.rank === rank);
}

function enqueue(port: MutexPort, member: Member, request: Request): void {
  const queue = port.filter(member.queue, (each) => placeOf(each) < placeOf(request));
  queue.push(request);
  for (const each of member.queue) if (placeOf(each) > placeOf(request)) queue.push(each);
  member.queue = queue;
}

export function fail(port: MutexPort, request: Request, error: GroupError): void {
  if (request.onFail) port.callApp(request.onFail, error);
  else port.warn(`${request.subject}: ${error}`);
}

/** Rule 1: send a stamped request to every other member, and queue it. */
export function requestLock(
  port: MutexPort,
  member: Member,
  subject: string,
  onGrant: (this: void, grant: Grant) => void,
  options: LockOptions = {},
): Cancel {
  const request = { rank: member.rank, subject, onFail: options.onFail } as Request;
  const cancel = (): void => request.onGrant && withdraw(port, member, request);
  const isFull =
    requestsOf(port, member, member.rank).length >= OWN_REQUESTS_MAX ||
    port.filter(member.links, (link) => link.outbox.length >= BACKLOG_MAX).length > 0;
  if (isFull || member.isClosed) {
    port.setTimer(request, () => fail(port, request, member.isClosed ? "closed" : "queue full"), 0);
    return cancel;
  }
  request.stampedAt = tick(member, NO_STAMP);
  request.onGrant = onGrant;
  enqueue(port, member, request);
  for (const link of member.links) post(port, member, link, [REQUEST, request.stampedAt, subject]);
  if (options.timeoutMs !== undefined) {
    const giveUp = (): void => {
      cancel();
      fail(port, request, "timeout");
    };
    port.setTimer(request, giveUp, options.timeoutMs);
  }
  return cancel;
}

/** With a full store it repeats the last stamp. That is safe: every later request is still later. */
function releaseStamp(member: Member): number {
  try {
    return tick(member, NO_STAMP);
  } catch {
    return member.order.raise(NO_STAMP);
  }
}

/** Rule 3: take the request out of the queue, and send a stamped release to every other member. */
export function withdraw(port: MutexPort, member: Member, request: Request): void {
  const release: Message = [RELEASE, releaseStamp(member), request.stampedAt];
  request.onGrant = undefined;
  request.isHeld = false;
  port.setTimer(request);
  member.queue = port.filter(member.queue, (each) => each !== request);
  for (const link of member.links) post(port, member, link, release);
  port.setTimer(member, () => grantFirsts(port, member), 0);
}

/**
 * Rule 2: queue a request and acknowledge it. Rule 4: take a released request out of the queue.
 * A request that there is no room for is left to be sent again.
 */
export function takeMessage(port: MutexPort, member: Member, link: Link, message: Message): void {
  const isRequest = message[KIND] === REQUEST;
  const isFull =
    link.outbox.length >= 2 * BACKLOG_MAX - OWN_REQUESTS_MAX ||
    requestsOf(port, member, link.rank).length >= OWN_REQUESTS_MAX;
  if (isRequest && isFull) return;
  const stampedAt = message[STAMP];
  const replyStamp = tick(member, stampedAt);
  link.takenCount++;
  link.heardStamp = stampedAt;
  if (isRequest) {
    enqueue(port, member, { stampedAt, rank: link.rank, subject: message[SUBJECT] as string });
    post(port, member, link, [ACKNOWLEDGE, replyStamp, stampedAt]);
  }
  if (message[KIND] === RELEASE) {
    member.queue = port.filter(
      member.queue,
      (each) => each.rank !== link.rank || each.stampedAt !== message[SUBJECT],
    );
  }
}

/**
 * Rule 5: a request is granted when it is first, and every other member has sent a later stamp.
 * @build unmoved: the app keeps its closures, which would hold the caller's variables too.
 */
function grantIfFirst(port: MutexPort, member: Member, request: Request): void {
  const fn = request.onGrant;
  if (
    !fn ||
    port.filter(member.queue, (each) => each.subject === request.subject)[0] !== request ||
    port.filter(member.links, (link) => link.heardStamp <= request.stampedAt).length > 0
  ) {
    return;
  }
  request.onGrant = undefined;
  request.isHeld = true;
  port.setTimer(request);
  port.callApp(fn, {
    token: placeOf(request),
    held: () => request.isHeld === true,
    on: () => undefined,
    release: () => request.isHeld && withdraw(port, member, request),
  });
}

export function grantFirsts(port: MutexPort, member: Member): void {
  for (const request of member.queue) grantIfFirst(port, member, request);
}
