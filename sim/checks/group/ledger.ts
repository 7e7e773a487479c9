/** What is true of one group: all that has reached the gateway's disk, none of it trimmed. */
import {
  COMMAND,
  type Entry,
  HORIZON,
  LEFT,
  RELEASE,
  REQUEST,
  SNAPSHOT,
} from "../../../firmware/core/group/wire.js";
import { Recent } from "../common/recent.js";
import { compareTurns, Locks, type Turn } from "./exclusion.js";
import { checkStored, History, type Submission } from "./history.js";
import type { Spelling } from "./spelling.js";

interface Request extends Turn {
  name: string;
  sequence: unknown;
}

/** A command that is stored later than this many others were sent counts as a stranger's. */
const SENT_COMMANDS = 4096;

export class Ledger {
  /** By id and stamp. */
  readonly sent = new Recent<Submission>(SENT_COMMANDS);
  /** The boots that have a seat. */
  readonly seated = new Set<string>();
  readonly locks = new Locks();
  leaseMsMax = 0;
  horizonAtMs = -Infinity;
  private requests: Request[] = [];
  private horizon = 0;
  private readonly histories = new Map<string, History>();

  constructor(private readonly spelling: Spelling) {}

  history(name: string): History {
    if (!this.histories.has(name)) this.histories.set(name, new History(this.spelling));
    return this.histories.get(name) as History;
  }

  /** The open requests for a lock, in the total order. */
  queueOf(name: string): Turn[] {
    return this.requests.filter((each) => each.name === name).sort(compareTurns);
  }

  stored([kind, id, stamp, name, payload]: Entry, nowMs: number): void {
    if (kind === REQUEST) this.requests.push({ id, stamp, name, sequence: payload });
    if (kind === RELEASE || kind === LEFT) {
      const stays = (each: Request): boolean =>
        each.id !== id || (kind === RELEASE && each.sequence !== payload);
      this.requests = this.requests.filter(stays);
    }
    // The witness blanks a command that is not JSON, and no reducer is given it.
    if (kind === COMMAND && payload !== "") {
      const submission = this.sent.get(`${id} ${stamp}`);
      const command = { id, stamp, text: payload as string, submission };
      checkStored(command, this.horizon);
      this.history(name).unsettled.push(command);
    }
    if (kind === SNAPSHOT) this.history(name).uploaded((payload as number[])[0]);
    if (kind !== HORIZON) return;
    this.horizon = stamp;
    this.horizonAtMs = nowMs;
    for (const history of this.histories.values()) history.settle(stamp);
  }
}
