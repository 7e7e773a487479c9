import { sabotagedBuild } from "../../../support/sabotage.js";

/** In a file of `firmware/core/group`, an expression and what stands in for it. */
const EDITS = {
  "no FIFO in the queue": ["log-reader", "isAfter(queue[index - 1], entry)", "true"],
  "no FIFO on the channel": [
    "log-reader",
    "message[7] === member.cursor && message[8] > member.cursor",
    "true",
  ],
  "no wait for the horizon": ["locks", "first[STAMP] > member.horizon", "false"],
  "no wait for the lease": ["log-reader", "echoMs + member.leaseMs", "echoMs + 60000"],
  "no guard": ["log-reader", "member.guardMs - MARGIN_MS", "MARGIN_MS"],
  "no end to a grant": ["locks", "task.onLost !== undefined", "true"],
  "no rising token": ["locks", "member.cursor", "member.stream"],
  "no raised clock": ["log-reader", "raiseClock(state, message[6])", "0"],
  "no snapshot taken in": ["machines", "setText(state, machine, machine.parts)", "0"],
  "no wait to acknowledge": ["machines", "task.stampedAt <= machine.appliedUpTo", "true"],
  "no doubt at a close": ["group", "task.kind === COMMAND && task.wasSent", "false"],
  "no release": ["locks", "task.wasSent", "false"],
};

export type Sabotage = keyof typeof EDITS;

/** One build holds them all. A board's `config: { sabotage }` turns one on. */
export function buildSabotaged() {
  const edits = Object.entries(EDITS).map(([name, [file, sound, broken]]) => {
    const isOn = `state.port.toJson(state.clock.config).indexOf("${name}") >= 0`;
    return [`group/${file}.ts`, sound, `(${isOn} ? ${broken} : ${sound})`];
  });
  return sabotagedBuild("driftlock-group", ...edits);
}
