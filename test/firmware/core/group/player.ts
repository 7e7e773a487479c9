/** Plays steps through one member, in the Lua subset, so that every runtime can run it. */
import { createGroups, joinGroup } from "../../../../firmware/core/group/group.js";
import type { GroupPort } from "../../../../firmware/core/group/port.js";
import type { Grant, Group } from "../../../../firmware/core/group-api.js";
import type { ClockLink } from "../../../../firmware/core/clock.js";
import type { OrderLink } from "../../../../firmware/core/order/order.js";
import type { OrderPort } from "../../../../firmware/core/order/port.js";
import { attachSource, type Tools } from "../order/player.js";

export type Step = [kind: string, text: string, amount: number];
export type PlayerPort = GroupPort & OrderPort;
type Callback = (this: void, value?: unknown) => void;

/** @noSelf */
export interface Runtime extends Tools {
  print(line: string): void;
  join(port: PlayerPort, clock: ClockLink, name: string): Group;
}

export function joinSource(port: PlayerPort, clock: ClockLink, name: string): Group {
  return joinGroup(createGroups(port), attachSource(port, clock) as OrderLink, name);
}

/** Returns the function that takes each step. */
export function createPlayer(runtime: Runtime, id: string): (this: void, step: Step) => void {
  const files: Record<string, string> = {};
  let timers: { owner: object; atMs: number; fn: Callback }[] = [];
  let listeners: { event: string; fn: Callback }[] = [];
  let grants: Grant[] = [];
  let cancel: Callback | undefined;
  let nowMs = 0;
  let boot = 0;
  let isOnline = true;
  let group: Group;
  const show = (record: object): void => runtime.print(runtime.toJson(record));
  const emit = (event: string, value?: unknown): void => {
    for (const each of listeners) if (each.event === event) each.fn(value);
  };

  const port = runtime as Runtime & PlayerPort;
  port.load = (name) => files[name];
  port.save = (name, text) => {
    files[name] = text;
  };
  port.warn = (warning) => show({ warning });
  port.random = () => boot;
  port.isName = () => true;
  port.callApp = (fn, a, b) => {
    try {
      fn(a as never, b as never);
    } catch {
      // Each port reports it at a time of its own.
    }
  };
  port.setTimer = (owner, fn, delayMs) => {
    timers = runtime.filter(timers, (timer) => timer.owner !== owner);
    if (fn) timers.push({ owner, atMs: nowMs + Math.ceil(delayMs ?? 0), fn });
  };
  const listen = (event: string, fn: Callback): void => {
    listeners.push({ event, fn });
  };
  const clock = { id, prefix: "site", rateTolerance: 0.0003 } as ClockLink;
  clock.readRawMs = () => nowMs;
  clock.on = listen as never;
  clock.subscribe = listen as never;
  clock.publish = (topic, sent) => {
    if (isOnline) show({ sent, topic });
    return isOnline;
  };

  const runUntil = (untilMs: number): void => {
    while (timers.length > 0) {
      let next = timers[0];
      for (const timer of timers) if (timer.atMs < next.atMs) next = timer;
      if (next.atMs > untilMs) break;
      nowMs = next.atMs;
      port.setTimer(next.owner);
      next.fn();
    }
    nowMs = untilMs;
  };

  const takeGrant = (grant: Grant): void => {
    show({ token: grant.token, nowMs });
    grants.push(grant);
    grant.on("lost", () => show({ lost: grant.token, nowMs }));
  };

  const failGrant = (grant: Grant): void => {
    takeGrant(grant);
    throw "unlucky";
  };
  const onFail = (error: string): void => show({ error });

  return (step) => {
    const [kind, text, amount] = step;
    if (kind === "boot") {
      timers = [];
      listeners = [];
      grants = [];
      cancel = undefined;
      boot = amount;
      group = runtime.join(port, clock, "line1");
    }
    if (kind === "lock") {
      const timeoutMs = amount > 0 ? amount : undefined;
      cancel = group.lock(text, takeGrant, { timeoutMs, onFail });
    }
    if (kind === "borrow") group.lock(text, takeGrant, { holdMsMax: amount, onFail });
    if (kind === "fail") group.lock(text, failGrant, { onFail });
    if (kind === "cancel" && cancel) cancel();
    if (kind === "release") {
      for (const grant of grants) {
        show({ held: grant.held() });
        grant.release();
      }
      grants = [];
    }
    if (kind === "hear") emit(`site/witness/${id}`, text);
    if (kind === "event") {
      isOnline = text !== "disconnect";
      emit(text, amount);
    }
    runUntil(nowMs + (kind === "wait" ? amount : 0));
  };
}
