import type { ServerResponse } from "node:http";
import { REBOOTS_FOR_LOOP } from "../services/fleet/reboots.js";
import { send } from "./send.js";

/** `problems` are those of the gateway and the data that it keeps. A board's clock is never one. */
export function sendHealth(response: ServerResponse, problems: string[]): void {
  const ok = problems.length === 0;
  send(response, ok ? 200 : 503, "application/json", JSON.stringify({ ok, problems }));
}

/** `driftlock status` and the metrics take any other board to be in trouble. */
export function isWell(row: {
  condition: string;
  auditFailures: number;
  reboots?: number;
  diagnoses?: string[];
}): boolean {
  const isLooping = (row.reboots ?? 0) >= REBOOTS_FOR_LOOP;
  return (
    (row.condition === "synced" || row.condition === "asleep") &&
    row.auditFailures === 0 &&
    !isLooping &&
    !row.diagnoses?.includes("throwing")
  );
}
