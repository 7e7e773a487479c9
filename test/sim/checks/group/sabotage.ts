import { sabotagedBuild, type Wrap } from "../../../support/sabotage.js";

const WRAPS = {
  "no wait for the lease": [
    "group/locks.ts",
    "safeUntilMsAfter",
    "echoMs, member",
    "return sound(echoMs, member) - member.leaseMs + 60000",
  ],
  "no guard": [
    "group/locks.ts",
    "safeUntilMsAfter",
    "echoMs, member",
    "return sound(echoMs, member) + member.guardMs",
  ],
  "no guard after a loss": [
    "group/locks.ts",
    "lose",
    "state, member, task",
    `const wasHeld = task.onLost;
    sound(state, member, task);
    if (wasHeld) forget(state, member, task)`,
  ],
  "no loss": ["group/locks.ts", "lose", "state, member, task", ""],
  "no holdMsMax": [
    "group/locks.ts",
    "grant",
    "state, member, task",
    "task.holdMsMax = undefined; sound(state, member, task)",
  ],
  "no end to a grant": [
    "group/locks.ts",
    "isHeld",
    "state, member, task",
    "return isSafe(state, member)",
  ],
  "no doubt at a close": [
    "group/tasks.ts",
    "failAfter",
    "state, member, task, error, delayMs",
    'sound(state, member, task, error === "unknown outcome" ? "closed" : error, delayMs)',
  ],
  "no release": [
    "group/tasks.ts",
    "forget",
    "state, member, task",
    "if (task.onLost) task.onLost = undefined; else sound(state, member, task)",
  ],
  "no wait to acknowledge": [
    "replica/reading.ts",
    "showState",
    "hub, machine, commandText",
    `sound(hub, machine, commandText);
    if (machine.held) answerSubmission(hub, machine, machine.held)`,
  ],
  "no stop for a shortage": [
    "replica/reading.ts",
    "reduce",
    "hub, machine, entry",
    "return sound(hub, machine, entry) || { text: machine.text }",
  ],
  "no stop for a version": [
    "replica/reading.ts",
    "isTooNew",
    "hub, machine, version",
    "return false",
  ],
  "no error": ["replica/machine.ts", "tellError", "hub, machine, error", ""],
  "no stored state taken in": [
    "replica/reading.ts",
    "takePiece",
    "hub, machine, base",
    "sound(hub, machine, base); machine.text = machine.initialText",
  ],
} satisfies Record<string, Wrap>;

export type Sabotage = keyof typeof WRAPS;

const READ_CONFIG: Wrap = [
  "group/group.ts",
  "attachGroups",
  "state, order",
  'global["sabotage"] = order.linkedClock.config["sabotage"]; sound(state, order)',
];

/** One build holds them all. A board's `config: { sabotage }` turns one on. */
export function buildSabotaged() {
  const switched = Object.entries(WRAPS).map(
    ([sabotage, [file, name, parameters, body]]): Wrap => [
      file,
      name,
      parameters,
      `if (global["sabotage"] !== "${sabotage}") return sound(${parameters}); ${body}`,
    ],
  );
  return sabotagedBuild(["driftlock-group", "driftlock-replica"], READ_CONFIG, ...switched);
}
