import { parseDuration } from "../../../input/duration.js";
import type { RunResult } from "../result.js";
import { FILE_FAULT_IDS_MAX, FILE_FAULTS_MAX } from "./limits.js";
import type { PageFault, RunDetail } from "./page-data.js";
import type { Recording } from "./recorder.js";

/** Every key that some kind of fault has. */
interface FaultKeys {
  kind: string;
  at: string;
  node?: string;
  for?: string;
  by?: string;
  byPpm?: number;
  direction?: string;
  does?: string;
  free?: number;
  age?: string;
}

/** Without `for`, these last for good, and the rest take an instant. */
const LASTING_KINDS = ["crash", "drift"];

/** The earliest faults, until they or the ids that they name fill the run's share of the file. */
export function condenseFaults(
  result: RunResult,
  { idsByName }: Recording,
  share: number,
): Pick<RunDetail, "faults" | "targets"> {
  const targets: string[][] = [];
  const places = new Map<string, number>();
  let idCount = 0;
  const targetOf = ({ kind, node }: FaultKeys): PageFault["target"] => {
    if (node === undefined) return kind.startsWith("gateway-") ? "gateway" : "all";
    if (!places.has(node)) {
      const ids = idsByName.get(node) ?? [node];
      places.set(node, targets.push(ids) - 1);
      idCount += ids.length;
    }
    return places.get(node) as number;
  };

  const faults: FaultKeys[] = result.faults;
  const items: PageFault[] = [];
  for (const fault of faults.toSorted((a, b) => parseDuration(a.at) - parseDuration(b.at))) {
    if (items.length >= FILE_FAULTS_MAX * share || idCount >= FILE_FAULT_IDS_MAX * share) break;
    const { kind, byPpm, direction, does, free } = fault;
    const unstatedMs = LASTING_KINDS.includes(kind) ? null : 0;
    items.push({
      kind,
      atMs: parseDuration(fault.at),
      forMs: fault.for === undefined ? unstatedMs : parseDuration(fault.for),
      byMs: fault.by === undefined ? undefined : parseDuration(fault.by),
      byPpm,
      direction,
      does,
      free,
      ageMs: fault.age === undefined ? undefined : parseDuration(fault.age),
      target: targetOf(fault),
    });
  }
  return { faults: { items, total: faults.length }, targets };
}
