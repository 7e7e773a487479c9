/** `group.replicate`, and the `replica` that it returns. */
import type { Replica, ReplicaOptions } from "../group-api.js";
import type { Member, MemberLink } from "../group/member.js";
import { COMMAND, OPERATIONS_MAX } from "../group/wire.js";
import { reportSoon, startHub } from "./hub.js";
import {
  answerSubmission,
  type Hub,
  keyOf,
  type Machine,
  type ReplicaPort,
  type Submission,
} from "./machine.js";
import { troubleWord } from "./reading.js";
import {
  COMMAND_TEXT_BYTES_MAX,
  NO_DIGEST,
  NO_TROUBLE,
  OUT_OF_MEMORY,
  SETTLED,
  VERSION_DEFAULT,
  VERSION_MAX,
} from "./wire.js";

function submit(hub: Hub, machine: Machine, command: unknown, fn: Submission["onAnswer"]): boolean {
  const values = hub.platform.values;
  const submission = { kind: COMMAND, subject: machine.subject, onAnswer: fn } as Submission;
  let error: unknown;
  try {
    const text = values.toCanonical(command);
    submission.payload = [machine.ownVersion, text];
    // Quoting at most doubles it.
    const isLong = 2 * text.length >= COMMAND_TEXT_BYTES_MAX;
    if (isLong && values.toCanonical(text).length > COMMAND_TEXT_BYTES_MAX) error = "too large";
  } catch (thrown) {
    error = thrown;
  }
  if (machine.submissions.length >= OPERATIONS_MAX) error = "queue full";
  // A shortage passes, but a member that cannot follow the log could not learn the outcome.
  if (machine.trouble > OUT_OF_MEMORY) error = troubleWord(machine.trouble);
  if (error !== undefined) {
    hub.platform.setTimer(submission, () => answerSubmission(hub, machine, submission, error), 0);
    return false;
  }
  submission.onOutcome = (failure: unknown) => {
    // It is called once, and a logged command may wait long for its outcome.
    submission.payload = submission.onOutcome = undefined;
    if (failure === undefined) submission.isLogged = true;
    // Its command may have been read already, which settles any doubt.
    else if (submission !== machine.held || hub.isClosed)
      answerSubmission(hub, machine, submission, failure);
  };
  const isTaken = hub.link.offer(submission);
  if (isTaken) machine.submissions.push(submission);
  return isTaken;
}

function checkVersion(given: unknown): number | undefined {
  const options = (given ?? {}) as ReplicaOptions;
  if (typeof options !== "object") throw `driftlock: bad option ${options}`;
  for (const key in options) if (key !== "version") throw `driftlock: bad option ${key}`;
  const version = options.version;
  const isWhole = typeof version === "number" && version === Math.floor(version);
  if (version !== undefined && !(isWhole && version >= VERSION_DEFAULT && version <= VERSION_MAX)) {
    throw "driftlock: bad option version";
  }
  return version;
}

function listen(machine: Machine, event: string, fn: never): void {
  if (event !== "change" && event !== "error") throw `driftlock: bad event ${event}`;
  if (event === "error") machine.onError.push(fn);
  else machine.onChange.push(fn);
}

export function replicate(
  link: MemberLink,
  subject: string,
  initial: unknown,
  reducer: unknown,
  options: unknown,
  platform: ReplicaPort,
): Replica<unknown, unknown> {
  const version = checkVersion(options);
  const text = platform.values.toCanonical(initial);
  if (!platform.isName(subject)) throw `driftlock: bad name ${subject}`;
  if (typeof reducer !== "function") throw "driftlock: replicate needs a function";
  const member = link.linkedMember as Member & { hub?: Hub };
  const hub = member.hub ?? startHub(link, platform);
  member.hub = hub;
  if (hub.byKey[keyOf(subject)]) throw `driftlock: repeated name ${subject}`;
  const ownVersion = version ?? VERSION_DEFAULT;
  const machine: Machine = {
    subject,
    reducer: reducer as Machine["reducer"],
    ownVersion,
    isVersioned: version !== undefined,
    initialText: text,
    text,
    textDigest: platform.values.digest(text),
    epoch: "",
    position: 0,
    serial: 0,
    outcome: SETTLED,
    trouble: NO_TROUBLE,
    otherDigest: NO_DIGEST,
    parts: "",
    submissions: [],
    warnedShare: 0,
    onChange: [],
    onError: [],
    replica: {
      state: platform.values.fromCanonical(text),
      submit: (command, fn) => submit(hub, machine, command, fn),
      on: (event: string, fn: unknown) => listen(machine, event, fn as never),
    },
  };
  hub.machines.push(machine);
  hub.byKey[keyOf(subject)] = machine;
  reportSoon(hub, machine);
  return machine.replica;
}
