/** Lamport's replicated state machine: commands are applied in the total order, once stable. */
import type { Replica } from "../group-api.js";
import { NO_STAMP } from "../order/lamport.js";
import { isEntryOf } from "./locks.js";
import type { GroupState, Machine, Member, Task } from "./member.js";
import { enqueue, finish, offer } from "./tasks.js";
import {
  COMMAND,
  type Entry,
  ID,
  KIND,
  NAME,
  NO_STREAM,
  PAYLOAD,
  REPLAY,
  SNAPSHOT,
  STAMP,
  STATE_BYTES_MAX,
  STATE_END,
  STATE_PART,
} from "./wire.js";

/** A submitter uploads the state after this many commands, and anyone does after twice as many. */
const COMMANDS_PER_SNAPSHOT = 32;
/** A submitter moves its count straight here, so that one test serves both. */
const SNAPSHOT_DUE = 2 * COMMANDS_PER_SNAPSHOT;

/** Values travel in a list, so that any of them is a whole JSON text. */
function decode(state: GroupState, text: string): unknown {
  return (state.port.fromJson(text) as unknown[])[0];
}

function setText(state: GroupState, machine: Machine, text: string): void {
  machine.text = text;
  machine.replica.state = decode(state, text);
}

function tellChange(state: GroupState, machine: Machine, command?: unknown): void {
  machine.hasUntoldChange = false;
  for (const fn of machine.onChange) state.port.callApp(fn, machine.replica.state, command);
}

function apply(state: GroupState, member: Member, machine: Machine, entry: Entry): void {
  let command: unknown;
  let error: unknown;
  try {
    command = decode(state, entry[PAYLOAD] as string);
    const before = decode(state, machine.text);
    const after = machine.reducer(before, command);
    setText(state, machine, state.port.toJson([after === undefined ? before : after]));
    machine.hasUntoldChange = true;
  } catch (thrown) {
    // It throws on every replica, so the command has no effect on any.
    error = thrown;
  }
  machine.sinceSnapshot++;
  if (entry[ID] === state.clock.id && machine.sinceSnapshot >= COMMANDS_PER_SNAPSHOT) {
    machine.sinceSnapshot = SNAPSHOT_DUE;
  }
  // History is not acted on again: the app hears of its sum, once it has been replayed.
  if (member.cursor >= member.stream && error === undefined) tellChange(state, machine, command);
  for (const task of member.tasks) {
    if (isEntryOf(state, entry, task)) finish(state, member, task, error, machine.replica.state);
  }
}

/** Takes in a log entry of any kind but a horizon. */
export function feed(state: GroupState, machine: Machine, entry: Entry): void {
  if (!machine.isFed || entry[NAME] !== machine.subject) return;
  if (entry[KIND] === SNAPSHOT) machine.sinceSnapshot = 0;
  if (entry[KIND] < STATE_PART || entry[STAMP] <= machine.appliedUpTo) return;
  machine.parts += entry[PAYLOAD] as string;
  if (entry[KIND] === STATE_END) {
    setText(state, machine, machine.parts);
    machine.parts = "";
    machine.appliedUpTo = entry[STAMP];
    machine.hasUntoldChange = true;
  }
}

/** Applies the commands that the horizon has passed. */
export function applyStable(state: GroupState, member: Member): void {
  const queue = member.queue;
  const isStable = (entry: Entry): boolean =>
    entry[KIND] === COMMAND && entry[STAMP] <= member.horizon;
  member.queue = state.port.filter(queue, (entry) => !isStable(entry));
  for (const machine of member.machines) {
    if (!machine.isFed) continue;
    const coveredUpTo = machine.appliedUpTo;
    for (const entry of queue) {
      if (isStable(entry) && entry[NAME] === machine.subject && entry[STAMP] > coveredUpTo) {
        // Not the horizon: a group with no commands may be erased, and its stamps start again.
        machine.appliedUpTo = entry[STAMP];
        apply(state, member, machine, entry);
      }
    }
  }
}

function isApplied(task: Task, machine: Machine): boolean {
  return task.stampedAt <= machine.appliedUpTo;
}

/**
 * Once the member has caught up: uploads the state if that is due, and reports it, with the commands
 * of this node that came in a snapshot. A board that closes after one command uploads before that.
 */
export function settle(state: GroupState, member: Member, machine: Machine): void {
  if (machine.sinceSnapshot >= SNAPSHOT_DUE) {
    machine.sinceSnapshot = 0;
    if (machine.text.length > (state.port.stateBytesMax ?? STATE_BYTES_MAX)) {
      state.port.warn(`${machine.subject}: state too large`);
    } else {
      const payload = [machine.appliedUpTo, machine.text];
      enqueue(state, member, { kind: SNAPSHOT, subject: machine.subject, payload });
    }
  }
  if (machine.hasUntoldChange) tellChange(state, machine);
  for (const task of member.tasks) {
    const isOwn = task.kind === COMMAND && task.subject === machine.subject;
    if (isOwn && task.isLogged && isApplied(task, machine)) {
      finish(state, member, task, undefined, machine.replica.state);
    }
  }
}

export function addMachine(
  state: GroupState,
  member: Member,
  subject: string,
  initial: unknown,
  reducer: Machine["reducer"],
): Replica<unknown, unknown> {
  const machine: Machine = {
    subject,
    reducer,
    text: "",
    appliedUpTo: NO_STAMP,
    isFed: false,
    parts: "",
    sinceSnapshot: 0,
    onChange: [],
    replica: {
      state: initial,
      submit: (command, onOutcome) => {
        const payload = state.port.toJson([command]);
        return offer(state, member, { kind: COMMAND, subject, payload, onOutcome }, member.refusal);
      },
      on: (_event, fn) => machine.onChange.push(fn),
    },
  };
  setText(state, machine, state.port.toJson([initial]));
  member.machines.push(machine);
  if (member.stream !== NO_STREAM) enqueue(state, member, { kind: REPLAY, subject });
  return machine.replica;
}
