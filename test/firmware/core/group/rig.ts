/** The real core and the real witness, joined by channels that a test empties as it likes. */
import { EventEmitter } from "node:events";
import { groupPortOf } from "../../../../firmware/client/group.js";
import { CLOSING } from "../../../../firmware/core/clock.js";
import { createGroups, type GroupLink, joinGroup } from "../../../../firmware/core/group/group.js";
import type { GroupPort } from "../../../../firmware/core/group/port.js";
import type { OrderLink } from "../../../../firmware/core/order/order.js";
import type { Grant, GroupOptions, GroupLockOptions } from "../../../../firmware/core/group-api.js";
import type { MemberReport } from "../../../../gateway/services/witness/member-message.js";
import type { Past } from "../../../../gateway/services/witness/start.js";
import {
  SWEEP_PERIOD_MS,
  Witness,
  type Write,
} from "../../../../gateway/services/witness/witness.js";

export interface Packet {
  /** Up is to the witness. */
  way: "up" | "down";
  id: string;
  text: string;
}

export const add = (state: number, command: number) => state + command;

export class Member {
  readonly group: GroupLink;
  readonly port: GroupPort;
  readonly order: OrderLink;
  readonly grants: Grant[] = [];
  readonly timers = new Map<object, { atMs: number; fn: () => void }>();
  readonly events = new EventEmitter().setMaxListeners(0);
  lamportTime = 0;
  hears = true;
  speaks = true;
  /** No stamp can pass this, as when Storage is too full to move the mark. */
  lamportMax = Infinity;
  take: (text: string) => void;

  constructor(
    private readonly rig: Rig,
    readonly id: string,
    options?: GroupOptions,
  ) {
    const boot = ++rig.boots;
    const bootMs = rig.nowMs;
    this.port = groupPortOf({
      setTimer: (timer, fn, delayMs) => {
        this.timers.delete(timer);
        if (fn) this.timers.set(timer, { atMs: rig.nowMs + delayMs, fn });
      },
      callApp: (fn, a, b) => {
        try {
          fn(a, b);
        } catch (error) {
          this.say(`throws ${error}`);
        }
      },
      warn: (text) => this.say(`warns ${text}`),
    });
    this.port.random = () => boot;
    const linkedClock = {
      id,
      prefix: "",
      rateTolerance: 0,
      readRawMs: () => rig.nowMs - bootMs,
      subscribe: (_: string, fn: Member["take"]) => (this.take = fn),
      on: (event: string, fn: () => void) => this.events.on(event, fn),
      publish: (_: string, text: string) => {
        if (this.speaks) rig.post({ way: "up", id, text });
        return true;
      },
    };
    const raise = (time: number) => {
      if (time > this.lamportMax) throw "Storage is full";
      return (this.lamportTime = Math.max(this.lamportTime, time));
    };
    this.order = { linkedClock, raise } as never;
    this.group = joinGroup(createGroups(this.port), this.order, "g", options);
  }

  /** What its module keeps. */
  get kept() {
    return this.group.makeLink().linkedMember;
  }

  say(text: string) {
    this.rig.transcript.push(`${this.id} ${text}`);
  }

  lock(name = "pump", options?: GroupLockOptions) {
    const onGrant = (grant: Grant) => {
      this.grants.push(grant);
      this.say(`holds ${name}`);
      grant.on("lost", () => this.say(`loses ${name}`));
    };
    return this.group.lock(name, onGrant, {
      onFail: (error) => this.say(`fails: ${error}`),
      ...options,
    });
  }

  /** A replica whose submissions end up in the transcript. */
  counter(name = "n", reducer: (state: never, command: never) => unknown = add) {
    const replica = this.group.replicate<unknown, unknown>(name, 0, reducer as never);
    const tell = (error: unknown, state: unknown) =>
      this.say(error === undefined ? `has ${state}` : `fails: ${error}`);
    return Object.assign(replica, { add: (command: unknown) => replica.submit(command, tell) });
  }

  /** Traffic vanishes, and nothing closes. */
  cutOff(isCutOff = true) {
    this.hears = this.speaks = !isCutOff;
  }

  close() {
    this.events.emit(CLOSING);
  }

  crash() {
    this.rig.members = this.rig.members.filter((each) => each !== this);
  }
}

export class Rig {
  nowMs = 0;
  boots = 0;
  members: Member[] = [];
  inFlight: Packet[] = [];
  readonly everSent: Packet[] = [];
  readonly transcript: string[] = [];
  readonly disk = new Map<string, string>();
  isDiskFull = false;
  witness = new Witness([], 0, 0);
  writing: Write | undefined;
  private readonly hasSpoken = new Set<string>();
  private sweepAtMs = SWEEP_PERIOD_MS;

  join(id: string, options?: GroupOptions) {
    const member = new Member(this, id, options);
    this.members.push(member);
    return member;
  }

  /** Joins each, and lets the group come to rest. */
  seat(...ids: string[]) {
    const members = ids.map((id) => this.join(id));
    this.settle();
    return members;
  }

  get group() {
    return this.witness.groups.get("g");
  }

  /** What has been said since the last call. */
  heard() {
    return this.transcript.splice(0);
  }

  post(packet: Packet) {
    this.inFlight.push(packet);
    this.everSent.push(packet);
  }

  /** A heartbeat of a member that the test plays itself. It has heard all that is stored. */
  beat(id: string, given: Partial<MemberReport> = {}) {
    const { group = "g", boot = 7, leaseMs = 10_000, stamp = 0, operation = 0 } = given;
    const { mark = this.witness.groups.get(group)?.row.end ?? 0, wanted = [] } = given;
    const fields = [this.nowMs, leaseMs, this.hasSpoken.has(id + group) ? mark : (given.mark ?? 0)];
    this.hasSpoken.add(id + group);
    const text = JSON.stringify([2, group, boot, 0, ...fields, stamp, 0, wanted, 0, operation]);
    this.post({ way: "up", id, text });
  }

  restartGateway(past: Past = "whole", dateMs = this.nowMs) {
    this.witness = new Witness(this.disk, this.nowMs, dateMs, past);
    this.writing = undefined;
  }

  /** Starts the gateway on a copy of an earlier disk. */
  restore(backup: Map<string, string>, past: Past, dateMs = 0) {
    this.disk.clear();
    for (const [key, json] of backup) this.disk.set(key, json);
    this.restartGateway(past, dateMs);
  }

  deliver(index = 0) {
    const [{ way, id, text }] = this.inFlight.splice(index, 1);
    if (way === "up") this.witness.receive(id, text, this.nowMs);
    else for (const each of this.members) if (each.id === id && each.hears) each.take(text);
    this.react();
  }

  finishWrite() {
    for (const [key, json] of this.isDiskFull ? [] : this.writing) {
      if (json === undefined) this.disk.delete(key);
      else this.disk.set(key, json);
    }
    this.writing = undefined;
    this.witness.finishWrite(!this.isDiskFull);
    this.react();
  }

  /** Runs the timers that are due, and has the witness send and write. */
  react() {
    for (const { timers } of this.members) {
      for (const [timer, { atMs, fn }] of timers) {
        if (atMs <= this.nowMs && timers.delete(timer)) fn();
      }
    }
    for (const { id, payload } of this.witness.takeMessages(this.nowMs)) {
      this.post({ way: "down", id, text: payload });
    }
    this.writing ??= this.witness.takeWrite();
  }

  /** Delivers everything in order, with no time passing. */
  settle() {
    this.react();
    while (this.writing || this.inFlight.length > 0) {
      if (this.writing) this.finishWrite();
      else this.deliver();
    }
  }

  wait(durationMs: number) {
    const endMs = this.nowMs + durationMs;
    this.settle();
    while (this.nowMs < endMs) {
      const timers = this.members.flatMap(({ timers }) => [...timers.values()]);
      this.sweepAtMs = Math.max(this.sweepAtMs, this.nowMs);
      this.nowMs = Math.min(endMs, this.sweepAtMs, ...timers.map(({ atMs }) => atMs));
      if (this.nowMs === this.sweepAtMs) {
        this.sweepAtMs += SWEEP_PERIOD_MS;
        this.witness.sweep(this.nowMs);
      }
      this.settle();
    }
  }
}
