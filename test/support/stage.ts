/** Boards for the modules that stand on `order`, in the Lua subset, so that any runtime can play them. */
import type { GroupPort } from "../../firmware/core/group/port.js";
import { raiseLamport, resumeLamport } from "../../firmware/core/order/lamport.js";
import type { OrderLink } from "../../firmware/core/order/order.js";
import type { OrderPort } from "../../firmware/core/order/port.js";
import type { Timer } from "../../firmware/core/port.js";

/** @noSelf */
export interface Runtime extends Pick<GroupPort, "toJson" | "fromJson" | "filter" | "isName"> {
  print(line: string): void;
}

export interface Packet {
  from: string;
  topic: string;
  text: string;
}

export interface Stage {
  runtime: Runtime;
  nowMs: number;
  timers: { id: string; timer: Timer; atMs: number; fn: (this: void) => void }[];
  listeners: { id: string; event: string; fn: (this: void, text?: string) => void }[];
  files: Record<string, string>;
  /** What has been published and not yet delivered, oldest first. */
  packets: Packet[];
  isStorageFull?: boolean;
}

export function createStage(runtime: Runtime): Stage {
  return { runtime, nowMs: 0, timers: [], listeners: [], files: {}, packets: [] };
}

export function show(stage: Stage, record: object): void {
  stage.runtime.print(stage.runtime.toJson(record));
}

/** Starts a board afresh. Its Lamport clock is the real one, and resumes from its Storage. */
export function boot(stage: Stage, id: string): { port: GroupPort; order: OrderLink } {
  const runtime = stage.runtime;
  stage.timers = runtime.filter(stage.timers, (each) => each.id !== id);
  stage.listeners = runtime.filter(stage.listeners, (each) => each.id !== id);
  const flash: Pick<OrderPort, "toJson" | "fromJson" | "load" | "save" | "drawLife"> = {
    drawLife: () => "",
    toJson: runtime.toJson,
    fromJson: runtime.fromJson,
    load: (name) => stage.files[id + name] ?? "[0]",
    save: (name, text) => {
      if (stage.isStorageFull) throw "Storage is full";
      stage.files[id + name] = text;
    },
  };
  const lamport = {
    port: flash as OrderPort,
    lamportTime: 0,
    mark: 0,
    block: 1000,
    slot: 0,
    life: "",
  };
  resumeLamport(lamport);
  const listen = (event: string, fn: (this: void) => void): unknown =>
    stage.listeners.push({ id, event, fn });
  const publish = (topic: string, text: string): boolean =>
    stage.packets.push({ from: id, topic, text }) > 0;
  const order = {
    linkedClock: { id, prefix: "site", on: listen, subscribe: listen, publish },
    raise: (time: number) => raiseLamport(lamport, time),
  } as unknown as OrderLink;
  const port: GroupPort = {
    toJson: runtime.toJson,
    fromJson: runtime.fromJson,
    filter: runtime.filter,
    isName: runtime.isName,
    random: () => 1,
    loadReplicas: () => () => undefined,
    warn: (warning) => show(stage, { id, warning }),
    callApp: (fn, a, b) => {
      try {
        fn(a as never, b as never);
      } catch {
        show(stage, { id, threw: true });
      }
    },
    setTimer: (timer, fn, delayMs) => {
      stage.timers = runtime.filter(stage.timers, (each) => each.timer !== timer);
      if (fn) stage.timers.push({ id, timer, fn, atMs: stage.nowMs + (delayMs ?? 0) });
    },
  };
  return { port, order };
}

export function emit(stage: Stage, id: string, event: string): void {
  for (const each of stage.listeners) if (each.id === id && each.event === event) each.fn();
}

export function deliver(stage: Stage, packet: Packet): void {
  stage.packets = stage.runtime.filter(stage.packets, (each) => each !== packet);
  for (const each of stage.listeners) if (each.event === packet.topic) each.fn(packet.text);
}

export function wait(stage: Stage, forMs: number): void {
  const untilMs = stage.nowMs + forMs;
  while (stage.timers.length > 0) {
    let next = stage.timers[0];
    for (const each of stage.timers) if (each.atMs < next.atMs) next = each;
    if (next.atMs > untilMs) break;
    stage.timers = stage.runtime.filter(stage.timers, (each) => each !== next);
    stage.nowMs = next.atMs;
    next.fn();
  }
  stage.nowMs = untilMs;
}

/** Whole numbers below a limit, the same on every runtime. */
export function dice(seed: number): (this: void, limit: number) => number {
  let last = seed;
  return (limit) => {
    last = (last * 75 + 74) % 65537;
    return last % limit;
  };
}
