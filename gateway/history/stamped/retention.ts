/** When the stamped events outgrow their room, the logins that hold the most lose their oldest. */
import type { StampedTable } from "./table.js";

export const STAMPED_BYTES_MAX = 256 * 1024 ** 2;
/** For each login. Every report is checked against the lives of the ids that it names. */
const LIVES_MAX = 1000;
/** A row's other columns and its index entries, beside its line and its label. */
export const ROW_OVERHEAD_BYTES = 90;

export interface Line {
  line: string;
  node: string;
  life: string;
  bytes: number;
}

/** Oldest first. */
export function readLines(table: StampedTable): Line[] {
  return table
    .rows<[Buffer, number]>("SELECT CAST(line AS BLOB), bytes FROM stamped_lines ORDER BY first")
    .map(([name, bytes]) => {
      const [node, life] = String(name).split(":");
      return { line: String(name), node, life, bytes };
    });
}

/** Call it in a transaction. Returns how many events went. */
export function evict(table: StampedTable, bytesMax: number): number {
  const lines = readLines(table);
  const bytesByNode = new Map<string, number>();
  for (const { node, bytes } of lines) bytesByNode.set(node, (bytesByNode.get(node) ?? 0) + bytes);
  const largestBytes = largestShare([...bytesByNode.values()], bytesMax);
  const lifeCounts = new Map<string, number>();
  for (const { node } of lines) lifeCounts.set(node, (lifeCounts.get(node) ?? 0) + 1);
  let evictedCount = 0;
  for (const { line, node, bytes: lineBytes } of lines) {
    const [heldBytes, lifeCount] = [bytesByNode.get(node) ?? 0, lifeCounts.get(node) ?? 0];
    lifeCounts.set(node, lifeCount - 1);
    const shareBytes = lifeCount > LIVES_MAX ? heldBytes - lineBytes : largestBytes;
    if (heldBytes <= shareBytes) continue;
    const oldest = table.rows<[count: number, bytes: number]>(
      "SELECT count, bytes FROM stamped WHERE line = ? ORDER BY count LIMIT ?",
      ...[line, Math.ceil((heldBytes - shareBytes) / ROW_OVERHEAD_BYTES)],
    );
    let [lastCount, freedBytes] = [0, 0];
    for (const [count, bytes] of oldest) {
      if (heldBytes - freedBytes <= shareBytes) break;
      [lastCount, freedBytes] = [count, freedBytes + bytes];
    }
    evictedCount += table.run("DELETE FROM stamped WHERE line = ? AND count <= ?", line, lastCount);
    table.run("UPDATE stamped_lines SET bytes = bytes - ? WHERE line = ?", freedBytes, line);
    bytesByNode.set(node, heldBytes - freedBytes);
  }
  if (evictedCount > 0) table.run("DELETE FROM stamped_lines WHERE bytes = 0");
  return evictedCount;
}

/** What the small holders leave is split equally among the rest. */
function largestShare(holdings: number[], bytesMax: number): number {
  let leftBytes = bytesMax;
  for (const [at, bytes] of holdings.sort((a, b) => a - b).entries()) {
    const shareBytes = leftBytes / (holdings.length - at);
    if (bytes > shareBytes) return shareBytes;
    leftBytes -= bytes;
  }
  return Infinity;
}
