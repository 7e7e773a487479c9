/** Puts the parts together as the app's `mutex`. */
import { CLOSING, type ClockLink } from "../clock.js";
import { MEMBERS_MAX } from "../group/wire.js";
import type { Mutex } from "../mutex-api.js";
import { NO_STAMP } from "../order/lamport.js";
import type { OrderLink } from "../order/order.js";
import { PROTOCOL } from "../port.js";
import { NO_BOOT } from "../wire.js";
import { type Link, type Member, type MutexPort, tick } from "./member.js";
import { resetLink, takeFrame } from "./receiving.js";
import { fail, requestLock, withdraw } from "./rules.js";
import { sendAfresh, stopResending } from "./sending.js";
import { MUTEX_TOPIC } from "./wire.js";

interface JoinedOrder extends OrderLink {
  /** Two members under one name would take each other for reboots. */
  mutexNames?: string[];
}

function checkName(port: MutexPort, name: string, all: string[]): void {
  if (!port.isName(name) || port.filter(all, (each) => each === name).length > 1) {
    throw `driftlock: bad or repeated name ${name}`;
  }
}

function rankOf(port: MutexPort, ids: string[], id: string): number {
  return port.filter(ids, (each) => each < id).length;
}

function rosterOf(port: MutexPort, ids: string[]): string {
  const byRank: Record<number, string> = {};
  for (const id of ids) byRank[rankOf(port, ids, id)] = id;
  let roster = byRank[0];
  for (let rank = 1; rank < ids.length; rank++) roster += ` ${byRank[rank]}`;
  return roster;
}

/** A lock that is held stays held, since nobody else can be granted it until this board restarts. */
function takeClosing(port: MutexPort, member: Member): void {
  member.isClosed = true;
  for (const request of member.queue) {
    if (request.onGrant) {
      withdraw(port, member, request);
      fail(port, request, "closed");
    }
  }
  for (const link of member.links) stopResending(port, link);
}

export function joinMutex(port: MutexPort, order: JoinedOrder, name: string, ids: string[]): Mutex {
  const clock = order.linkedClock as ClockLink;
  const others = typeof ids === "object" ? port.filter(ids, (id) => id !== clock.id) : [];
  if (others.length === 0 || others.length !== ids.length - 1 || ids.length > MEMBERS_MAX) {
    throw "driftlock: list 2 to 16 members, with this board once";
  }
  for (const id of ids) checkName(port, id, ids);
  const names = [name];
  for (const each of order.mutexNames ?? []) names.push(each);
  checkName(port, name, names);

  const member: Member = {
    order,
    clock,
    topicStem: `${clock.prefix}${MUTEX_TOPIC}${name}/`,
    roster: rosterOf(port, ids),
    rank: rankOf(port, ids, clock.id),
    boot: NO_BOOT,
    links: [],
    queue: [],
  };
  member.boot = tick(member, NO_STAMP);
  order.mutexNames = names;
  for (const id of others) {
    member.links.push({ id, rank: rankOf(port, ids, id), receiptTimer: {} } as Link);
  }
  clock.subscribe(member.topicStem + clock.id, (text) => takeFrame(port, member, text), PROTOCOL);
  clock.on("connect", () => {
    for (const link of member.links) sendAfresh(port, member, link);
  });
  clock.on(CLOSING as "sync", () => takeClosing(port, member));
  for (const link of member.links) resetLink(port, member, link, NO_BOOT);
  return {
    lock: (subject, fn, options) => {
      checkName(port, subject, []);
      // A request that nobody takes up would block every member.
      if (typeof fn !== "function") throw "driftlock: lock needs a function";
      for (const key in options ?? {}) {
        if (key !== "timeoutMs" && key !== "onFail") throw `driftlock: bad option ${key}`;
      }
      return requestLock(port, member, subject, fn, options);
    },
  };
}
