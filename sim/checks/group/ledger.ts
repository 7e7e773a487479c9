/** What is true of one group: all that has reached the gateway's disk, none of it trimmed. */
import { Recent } from "../common/recent.js";
import { compareTurns, Locks, type Turn } from "./exclusion.js";
import { History, type Submission } from "./history.js";
import type { Spelling } from "./spelling.js";

interface Request extends Turn {
  name: string;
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
  readonly requests = new Map<string, Request>();
  private readonly histories = new Map<string, History>();

  constructor(private readonly spelling: Spelling) {}

  history(name: string): History {
    if (!this.histories.has(name)) this.histories.set(name, new History(this.spelling));
    return this.histories.get(name) as History;
  }

  /** The open requests for a lock, in the total order. */
  queueOf(name: string): Turn[] {
    return [...this.requests.values()].filter((each) => each.name === name).sort(compareTurns);
  }
}
