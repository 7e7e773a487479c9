/** Which of a run's faults a failure fell in. */
import { writeFault } from "../scenario/events.js";
import type { WrittenFault } from "../scenario/schema.js";
import type { Fault } from "../scenario/types.js";

const DURING_MAX = 3;
/** A reboot or a step takes no time, and the harm of any fault may show a little later. */
const AFTERMATH_MS = 60_000;

/** The faults on one board, or on the gateway. Both keys are absent when there were none. */
export interface Circumstances {
  /** Those in force, latest first. */
  during?: WrittenFault[];
  /** With none in force, the last to end in the minute before. */
  after?: WrittenFault;
}

export function circumstancesOf(faults: Fault[], id: string, atMs: number): Circumstances {
  const endMs = (fault: Fault): number => fault.atMs + ("forMs" in fault ? fault.forMs : 0);
  const recent = faults
    .filter((fault) => fault.atMs <= atMs && atMs <= endMs(fault) + AFTERMATH_MS)
    .filter((fault) => !("nodeIds" in fault) || fault.nodeIds.includes(id));
  const during = recent.filter((fault) => atMs < endMs(fault)).sort((a, b) => b.atMs - a.atMs);
  if (during.length > 0) return { during: during.slice(0, DURING_MAX).map(writeFault) };
  const [last] = recent.sort((a, b) => endMs(b) - endMs(a));
  return last ? { after: writeFault(last) } : {};
}

/** Of boards that the figures cannot tell apart, those under a fault come first. */
export function struckFirst(faults: Fault[], ids: string[], atMs: number): string[] {
  const onBoards = faults.filter((fault) => "nodeIds" in fault);
  const ranks = new Map(
    ids.map((id) => {
      const { during, after } = circumstancesOf(onBoards, id, atMs);
      return [id, during ? 0 : after ? 1 : 2];
    }),
  );
  return ids.toSorted((a, b) => Number(ranks.get(a)) - Number(ranks.get(b)));
}

/** Such as "during the stall at 40min for 300ms", or nothing. */
export function describeCircumstances({ during, after }: Circumstances): string {
  const name = (fault: WrittenFault): string =>
    `the ${fault.kind} at ${fault.at}${"for" in fault ? ` for ${fault.for}` : ""}`;
  if (during) return `during ${during.map(name).join(" and ")}`;
  return after ? `after ${name(after)}` : "";
}
