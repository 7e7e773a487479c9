import { afterEach, expect, test, vi } from "vitest";
import { Fleet } from "../../../../gateway/services/fleet/fleet.js";
import type { NodeRow, SyncSample } from "../../../../gateway/services/fleet/node-row.js";
import type { Sample } from "../../../../sim/results/figures/sample.js";
import { run, START_MS } from "../../../sim/run.js";

/** The demo's hardest boards, and a link that hides a steady error. */
const NODES = [
  { id: "saver", board: "ESP8266_4MB", link: "power-save" },
  { id: "lopsided", link: { asymmetry: "40ms" } },
  {
    id: "rc",
    board: "PICO_R1_3",
    oscillator: { preset: "rc", offsetPpm: [10_000, 20_000] },
    rating: { tolerancePpm: 30_000, stabilityPpm: 3000 },
  },
  {
    id: "resonator",
    oscillator: { preset: "resonator", offsetPpm: [-7000, -3000] },
    rating: { tolerancePpm: 10_000, stabilityPpm: 150 },
    link: { preset: "congested", congestion: { gap: "30s", spell: "20s" } },
  },
];

/** A board's truth at a whole second, beside its row and the gateway's era at that moment. */
type Second = Sample & { row: NodeRow; era: number };

afterEach(() => vi.restoreAllMocks());

async function watch(scenario: { nodes: { id: string }[] } & Record<string, unknown>) {
  const [seconds, samples]: [Second[], SyncSample[]] = [[], []];
  let gateway: { fleet: Fleet; era: number } | undefined;
  const { noteEra } = Fleet.prototype;
  vi.spyOn(Fleet.prototype, "noteEra").mockImplementation(function (this: Fleet, era) {
    gateway = { fleet: this, era };
    this.recorder = { addSample: (sample) => samples.push(sample), addEvent() {} };
    noteEra.call(this, era);
  });
  const onSample = (sample: Sample): void => {
    const row = gateway?.fleet.row(scenario.nodes[sample.nodeIndex].id);
    if (gateway && row) seconds.push({ ...sample, row: { ...row }, era: gateway.era });
  };
  await run(scenario, { onSample, wantsPeak: false });
  const between = (fromS: number, toS: number): Second[] =>
    seconds.filter(({ atMs }) => atMs >= fromS * 1000 && atMs <= toS * 1000);
  return { seconds, samples, between };
}

const isOffByMore = ({ errorMs = 0 }: Second, boundMs: number | null): boolean =>
  Math.abs(errorMs) > (boundMs ?? Infinity);

test.each([1, 2, 3])("a row's error bound holds through faults, seed %i", async (seed) => {
  const { seconds } = await watch({
    duration: "10min",
    seed,
    nodes: NODES,
    faults: [
      { at: "60s", kind: "reboot" },
      { at: "100s", kind: "half-open", for: "50s" },
      { at: "190s", kind: "delay", direction: "down", by: "11s", for: "45s" },
      { at: "260s", kind: "outage", for: "40s" },
      { at: "340500ms", kind: "gateway-step", by: "700ms" },
      { at: "400s", kind: "gateway-restart", for: "5s" },
      { at: "460s", kind: "sleep", for: "20s" },
      { at: "520500ms", kind: "gateway-step", by: "-1h" },
    ],
  });
  const bounded = seconds.filter(({ row }) => row.errorBoundMs !== null);
  expect(bounded.length).toBeGreaterThan(seconds.length / 2);
  expect(bounded.filter((second) => isOffByMore(second, second.row.errorBoundMs))).toEqual([]);
  // The truth is taken in the board's own era, so that must be the gateway's.
  expect(bounded.filter(({ row, era }) => row.era !== era || !row.online)).toEqual([]);
  expect(bounded.some((second) => isOffByMore(second, second.row.boundMs))).toBe(true);
});

test("it covers drift while no reply comes, and is renewed before it runs out", async () => {
  const { between } = await watch({
    duration: "5min",
    nodes: [
      {
        id: "warm",
        oscillator: "tcxo",
        rating: { tolerancePpm: 2000, stabilityPpm: 1000 },
        link: "ideal",
      },
    ],
    faults: [
      { at: "120s", kind: "half-open", for: "170s" },
      { at: "121s", kind: "drift", byPpm: 950 },
    ],
  });
  const silent = between(121, 280).filter(({ row }) => row.online);
  expect(silent.at(-1)?.errorMs).toBeGreaterThan(40);
  for (const { atMs, errorMs, row } of silent) {
    expect(row.errorBoundMs).toBeGreaterThan(Math.abs(errorMs!));
    expect(row.errorBoundUntilMs).toBeGreaterThan(START_MS + atMs);
  }
  expect(between(280, 280)[0].row).toMatchObject({ online: false, errorBoundMs: null });
});

test("a steady board's figure is tight, and changes only with its requests", async () => {
  const rows = (await watch({ duration: "5min", nodes: [{ id: "lamp" }] }))
    .between(60, 300)
    .map(({ row }) => row);
  const countOf = (key: keyof NodeRow): number => new Set(rows.map((row) => row[key])).size;
  expect(countOf("errorBoundUntilMs")).toBe(countOf("lastHeardMs"));
  for (const row of rows) expect(row.errorBoundMs).toBeLessThan(4 * row.boundMs!);
});

test("heat beyond the rating takes the figure away once a request shows it", async () => {
  const { between } = await watch({
    duration: "4min",
    nodes: [{ id: "lamp" }],
    faults: [{ at: "60s", kind: "drift", byPpm: 5000, for: "60s" }],
  });
  const caught = between(60, 120).filter(({ row }) => row.status === "fault");
  expect(caught.length).toBeGreaterThan(0);
  expect(caught.filter(({ row }) => row.errorBoundMs !== null)).toEqual([]);
  for (const { errorMs, row } of between(180, 240)) {
    expect(row.errorBoundMs).toBeGreaterThan(Math.abs(errorMs!));
  }
});

test("a sample's error bound covers every second since the sample before", async () => {
  const { between, samples } = await watch({
    duration: "5min",
    nodes: NODES,
    faults: [{ at: "100s", kind: "half-open", for: "50s" }],
  });
  for (const { id } of NODES) {
    const own = samples.filter((sample) => sample.id === id);
    expect(own.length).toBeGreaterThan(10);
    own.slice(1).forEach(({ atMs, errorBoundMs }, index) => {
      const covered = between((own[index].atMs - START_MS) / 1000, (atMs - START_MS) / 1000);
      const misses = covered.filter(
        (each) => each.row.id === id && isOffByMore(each, errorBoundMs),
      );
      expect(misses).toEqual([]);
    });
  }
});
