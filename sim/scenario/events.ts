/** Resolves what happens to the boards: inputs, wires and faults. */
import { formatDuration } from "../../input/duration.js";
import { type KeyPath, refuse } from "../../input/problem.js";
import { CHAOS_DURATION_MS_MIN } from "./limits.js";
import type { Roster } from "./roster.js";
import type { ParsedScenario, WrittenFault } from "./schema.js";
import type { Fault, Input, PinAddress, Wire } from "./types.js";

/** Something that never happens would let a run pass without testing what it claims to. */
export function checkInRun(atMs: number, durationMs: number, path: KeyPath): number {
  if (atMs <= durationMs) return atMs;
  const [at, duration] = [atMs, durationMs].map(formatDuration);
  return refuse(path, `${at} is past the end of the run, whose duration is ${duration}`);
}

export function resolveInputs({ inputs, duration }: ParsedScenario, roster: Roster): Input[] {
  return inputs.map((input, index): Input => {
    const path = ["inputs", index];
    const firstMs = input.at ?? input.every ?? refuse(path, "Say when, with `at` or `every`");
    const schedule = {
      atMs: checkInRun(firstMs, duration, [...path, input.at === undefined ? "every" : "at"]),
      everyMs: input.every,
    };
    const { topic, payload = "", retain = false, qos = 0 } = input;
    const foreignKeys =
      topic === undefined ? ["payload", "retain", "qos"] : ["node", "pin", "value"];
    const foreign = foreignKeys.find((key) => key in input);
    if (foreign !== undefined || (topic ?? input.pin) === undefined) {
      const where = foreign === undefined ? path : [...path, foreign];
      refuse(where, "An input has either `node`, `pin` and `value`, or `topic` and `payload`");
    }
    if (topic !== undefined) {
      const text = typeof payload === "string" ? payload : JSON.stringify(payload);
      return { kind: "publish", ...schedule, topic, payload: text, retain, qos };
    }
    const pin = input.pin as string;
    const nodeIds = roster.find(input.node, [...path, "node"]);
    roster.checkPin(nodeIds, pin, [...path, "pin"]);
    return {
      kind: "pin",
      ...schedule,
      nodeIds,
      pin,
      value: input.value ?? refuse([...path, "value"], "This key is required"),
    };
  });
}

/** A wire to an entry with a count reaches each of its boards. */
export function resolveWires({ wires }: ParsedScenario, roster: Roster): Wire[] {
  return wires.flatMap((wire, index) => {
    const pinsAt = (end: "from" | "to"): PinAddress[] => {
      const [name, pin] = wire[end].split(".");
      const nodeIds = roster.find(name, ["wires", index, end]);
      roster.checkPin(nodeIds, pin, ["wires", index, end], end === "from" ? "write" : undefined);
      return nodeIds.map((nodeId) => ({ nodeId, pin }));
    };
    const [from, ...others] = pinsAt("from");
    if (others.length > 0) {
      refuse(["wires", index, "from"], `A wire starts at one board, such as ${from.nodeId}`);
    }
    return pinsAt("to").map((to) => ({ from, to, delayMs: wire.delay }));
  });
}

export function resolveFaults(scenario: ParsedScenario, roster: Roster): Fault[] {
  return scenario.faults.map((fault, index): Fault => {
    const atMs = checkInRun(fault.at, scenario.duration, ["faults", index, "at"]);
    const node = "node" in fault ? fault.node : undefined;
    const onNode = { atMs, node, nodeIds: roster.find(node, ["faults", index, "node"]) };
    const { kind } = fault;
    switch (kind) {
      case "gateway-step":
        return { kind, atMs, byMs: fault.by };
      case "gateway-slew":
        return { kind, atMs, byPpm: fault.byPpm, forMs: fault.for };
      case "gateway-stop":
      case "gateway-restart":
        return { kind, atMs, forMs: fault.for };
      case "gateway-restore":
        if (fault.age > atMs) {
          refuse(["faults", index, "age"], "The copy would be older than the run. Lower `age`");
        }
        return {
          kind,
          atMs,
          ageMs: fault.age,
          byMs: fault.by,
          isImage: fault.image,
          forMs: fault.for,
        };
      case "reboot":
      case "upgrade":
        return { kind, ...onNode };
      case "memory-shortage":
        return { kind, ...onNode, free: fault.free, forMs: fault.for };
      case "unlike-reducer":
        return { kind, ...onNode, does: fault.does, forMs: fault.for };
      case "clock-step":
        return { kind, ...onNode, byMs: fault.by };
      case "delay":
        return { kind, ...onNode, direction: fault.direction, byMs: fault.by, forMs: fault.for };
      case "drift":
        return { kind, ...onNode, byPpm: fault.byPpm, forMs: fault.for ?? Infinity };
      default:
        return { kind, ...onNode, forMs: fault.for ?? Infinity };
    }
  });
}

/** The entry of `faults` that resolves to this fault. */
export function writeFault(fault: Fault): WrittenFault {
  return {
    at: formatDuration(fault.atMs),
    kind: fault.kind,
    ...("node" in fault && fault.node !== undefined && { node: fault.node }),
    ...("direction" in fault && { direction: fault.direction }),
    ...("does" in fault && { does: fault.does }),
    ...("free" in fault && fault.free !== undefined && { free: fault.free }),
    ...("ageMs" in fault && { age: formatDuration(fault.ageMs) }),
    ...("isImage" in fault && fault.isImage && { image: true }),
    ...("byMs" in fault && fault.byMs !== undefined && { by: formatDuration(fault.byMs) }),
    ...("byPpm" in fault && { byPpm: fault.byPpm }),
    ...("forMs" in fault && fault.forMs !== Infinity && { for: formatDuration(fault.forMs) }),
  } as WrittenFault;
}

export function resolveChaos({ chaos, duration }: ParsedScenario): boolean {
  if (!chaos || duration >= CHAOS_DURATION_MS_MIN) return chaos;
  const least = formatDuration(CHAOS_DURATION_MS_MIN);
  return refuse(["chaos"], `Needs a duration of at least ${least}, to judge the boards' recovery`);
}
