import type { Reading } from "../common/reading.js";

export function checkHonest(reading: Reading, hasEvidence: boolean): string | undefined {
  const { status, hasNow, hasBounds } = reading;
  if (!hasEvidence && status !== "unsynced") return `the status is ${status} before any reply`;
  if (!hasEvidence && hasNow) return "now() answers before any reply";
  const claimsTime = status === "synced" || status === "holdover";
  if (claimsTime === hasBounds) return undefined;
  return `bounds() ${claimsTime ? "does not answer" : "answers"} while the status is ${status}`;
}
