/** The benchmark's own processes, and what Linux says of a process. */
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Rig } from "../rig/rig.js";
import type { FleetNews, FleetPlan } from "./fleet.js";

export interface Fleet {
  takeNews(): Promise<FleetNews>;
  stop(): void;
}

/** For the listeners, the databases and the bad clients. */
const SPARE_FILES = 200;

function start(rig: Rig, file: string): ChildProcess {
  const child = fork(new URL(file, import.meta.url), { serialization: "advanced" });
  rig.defer(() => child.kill());
  return child;
}

async function nextMessage<Message>(child: ChildProcess): Promise<Message> {
  const [message] = await once(child, "message", { signal: AbortSignal.timeout(60_000) });
  return message;
}

export async function startEcho(rig: Rig): Promise<{ port: number; stop(): void }> {
  const child = start(rig, "echo.ts");
  return { port: await nextMessage(child), stop: () => child.kill() };
}

export async function startFleet(rig: Rig, plan: FleetPlan): Promise<Fleet> {
  const child = start(rig, "fleet.ts");
  function ask<Answer>(question: FleetPlan | "news"): Promise<Answer> {
    child.send(question);
    return nextMessage(child);
  }
  await ask(plan);
  return { takeNews: () => ask("news"), stop: () => child.kill() };
}

/** Node has raised the soft limit to the hard one, here and in each child. */
export function describeFileShortage(boardCount: number): string | undefined {
  const limit = /Max open files +(\d+)/.exec(readFileSync("/proc/self/limits", "utf8"))?.[1];
  const needed = boardCount + SPARE_FILES;
  if (limit === undefined || Number(limit) >= needed) return undefined;
  return (
    `${boardCount} boards need ${needed} open files in each process, and the limit is ${limit}. ` +
    "Raise the hard limit (ulimit -Hn, or nofile in /etc/security/limits.conf), or lower --boards"
  );
}

/** VmRSS is the resident memory now, and VmHWM the most that it has been. */
export function residentMB(pid: number, field: "VmRSS" | "VmHWM"): number {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  return (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
}

/** On a virtual machine, other guests set the 99th percentiles once this is over a few percent. */
export function watchStolenTime(): () => number {
  const readTicks = (): number[] =>
    readFileSync("/proc/stat", "utf8").split(/\s+/).slice(1, 9).map(Number);
  const before = readTicks();
  return () => {
    const spent = readTicks().map((ticks, at) => ticks - before[at]);
    return (100 * spent[7]) / spent.reduce((sum, ticks) => sum + ticks);
  };
}
