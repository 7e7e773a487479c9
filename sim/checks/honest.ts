import type { Reading } from "./reading.js";

export function checkHonest(reading: Reading, hasEvidence: boolean): string | undefined {
  const { status, nowMs, bounds } = reading;
  if (!hasEvidence && status !== "unsynced") return `the status is ${status} before any reply`;
  if (!hasEvidence && nowMs !== undefined) return "now() answers before any reply";
  const claimsTime = status === "synced" || status === "holdover";
  if (claimsTime === (bounds !== undefined)) return undefined;
  return `bounds() ${claimsTime ? "does not answer" : "answers"} while the status is ${status}`;
}
