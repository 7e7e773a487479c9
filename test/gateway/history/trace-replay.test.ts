import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { toTrace } from "../../../gateway/history/exports.js";
import { Summary } from "../../../gateway/history/summary.js";
import type { HistoryEvent } from "../../../gateway/history/types.js";
import { run } from "../../sim/run.js";
import { watchScenario } from "../simulated-site.js";

const folder = mkdtempSync(join(tmpdir(), "driftlock-trace-"));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(text: string): string {
  const path = join(folder, "trace.csv");
  writeFileSync(path, text);
  return path;
}

/** The trace of ten minutes, from a board's first boot and through a second. */
async function download(node: Record<string, unknown>): Promise<string> {
  const [records, timeline]: [Summary[], HistoryEvent[]] = [[], []];
  await watchScenario(
    { duration: "10min", nodes: [node], faults: [{ at: "4min", kind: "reboot" }] },
    {
      addSample: ({ atMs, errorMs, rttMs }, driftPpm) =>
        records.push(Summary.ofSample(1, [atMs, errorMs, 0, driftPpm, rttMs, 0])),
      addEvent: (_id, event) => timeline.push({ ...event, pass: 1 }),
    },
  );
  return saved(toTrace(records, [], timeline));
}

const replay = (node: Record<string, unknown>) =>
  run({ duration: "8min", warmup: "30s", nodes: [node], expect: { syncedFraction: 1 } });

test.each(["quiet", "weak-signal"])("a crystal on a %s link replays as it is", async (link) => {
  expect(await replay({ trace: await download({ link }) })).toMatchObject({ ok: true });
});

test("a resonator's trace is refused without its rating, and replays with it", async () => {
  const rating = { tolerancePpm: 10_000, stabilityPpm: 150 };
  const trace = await download({ oscillator: { preset: "resonator", offsetPpm: -5000 }, rating });
  await expect(replay({ trace })).rejects.toThrow(
    /drift in .*trace.csv is -\d{4}.* outside this node's rating.*rating: { tolerancePpm: 6\d{3}, /,
  );
  expect(await replay({ trace, rating })).toMatchObject({ ok: true });
});

test("a swing beyond the stability is refused, if the run reaches it", async () => {
  const trace = saved("time_s,freq_ppm,up_ms,down_ms\n0,-40,2,2\n60,40,2,2\n");
  await expect(run({ duration: "2min", nodes: [{ trace }] })).rejects.toThrow(
    "rating: { tolerancePpm: 150, stabilityPpm: 100 }",
  );
  expect(await run({ duration: "30s", nodes: [{ trace }] })).toMatchObject({ ok: true });
});
