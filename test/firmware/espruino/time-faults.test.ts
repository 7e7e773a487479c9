/** Bad oscillators, lost clocks, slow links and wrong dates, on the built module. */
import { expect, test } from "vitest";
import { CONNECT, FIRST_ERA, run, START_MS } from "../../sim/run.js";
import { LEG_MS, Site } from "./scripted-site.js";

const NARRATOR = `${CONNECT}
  ["sync", "fault"].forEach(function (event) { clock.on(event, function () { print(event); }); });
  clock.on("step", function (byMs) { print("step", Math.round(byMs / 1000)); });`;

test.each(
  [500_000, -500_000, 100_000, -100_000].flatMap((ppm) => [1, 6, 30].map((forS) => [ppm, forS])),
)("a rate %d ppm off for %d s after boot gives a fault at once, then recovery", (byPpm, forS) => {
  const site = new Site();
  const board = site.add();
  board.drift(byPpm);
  site.run(forS * 1000);
  // One exchange shows no rate, so the second is the first evidence.
  expect(board.timesOf("fault")).toEqual([site.exchanges[1].atMs + LEG_MS]);
  expect(board.reading()).toMatchObject({ status: "fault", bounds: undefined });
  expect(board.timesOf("sync")).toHaveLength(1);
  board.drift(0);
  site.run(20_000);
  expect(board.clock.status()).toBe("synced");
  site.run(100_000);
  expect(board.keepsTime()).toBe(true);
  expect(board.timesOf("fault")).toHaveLength(1);
  expect(Math.abs(board.clock.now()! - site.timeMs)).toBeLessThan(1);
});

test.each(
  ["ESP32", "ESP8266_4MB", "ESPRUINOWIFI", "PICO_R1_3"].flatMap((board) =>
    [{ kind: "reboot" }, { kind: "crash", for: "20s" }, { kind: "sleep", for: "20s" }].map(
      (fault) => [board, fault] as const,
    ),
  ),
)("%s wakes from %o unsynced, and never in 1970", async (board, fault) => {
  const code = `${CONNECT}
    function show() { print(clock.status(), clock.now(), clock.now(0), !!clock.bounds()); }
    print("boot", Math.floor(getTime())); show(); setInterval(show, 5000); clock.every(5000, show);`;
  const { log, violations } = await run({
    duration: "16min",
    nodes: [{ board, code }],
    faults: [
      { at: "14min", kind: "gateway-stop", for: "1min" },
      { at: "841s", ...fault },
    ],
  });
  expect(violations).toEqual([]);
  const woken = log.filter(({ atMs }) => atMs >= 841_000);
  const alone = woken.filter(({ atMs }) => atMs < 900_000).map(({ text }) => text);
  expect([...new Set(alone)]).toEqual(["boot 0", "unsynced undefined undefined false"]);
  const [status, nowMs] = woken.at(-1)!.text!.split(" ");
  expect(status).toBe("synced");
  expect(Math.abs(Number(nowMs) - START_MS - woken.at(-1)!.atMs)).toBeLessThan(100);
});

test.each([30, 102.4, 307.2, 600])(
  "beacons %d ms apart do not bias the estimate",
  async (beaconMs) => {
    const errorsMs: number[] = [];
    const { violations } = await run(
      { duration: "1h", nodes: [{ count: 4, link: { beacon: `${beaconMs}ms` } }] },
      { onSample: ({ atMs, errorMs }) => atMs > 600_000 && errorsMs.push(errorMs!) },
    );
    expect(violations).toEqual([]);
    // Midpoints would be late by a quarter of the gap: 7 to 150 ms.
    expect(Math.abs(errorsMs.reduce((sum, ms) => sum + ms) / errorsMs.length)).toBeLessThan(1);
  },
);

test.each(
  [5, 3600, 19 * 86_400, 20 * 365 * 86_400]
    .flatMap((byS) => [byS, -byS])
    .flatMap((byS) => [2, 900].map((atS) => [byS, atS])),
)("a gateway whose date is set by %d s at %d s makes each board step once", async (byS, atS) => {
  const code = `${NARRATOR} setTimeout(function () {
    print("era", clock.bounds().era, clock.now());
    clock.every(1000, function () { print("tick"); });
  }, ${atS + 60}e3);`;
  const { log, violations } = await run({
    duration: `${atS + 65}s`,
    nodes: [{ count: 3, code }],
    faults: [{ at: `${atS}s`, kind: "gateway-step", by: `${byS}s` }],
  });
  expect(violations).toEqual([]);
  for (const id of ["a1", "a2", "a3"]) {
    const [sync, step, report, tick] = log.filter(({ node }) => node === id);
    expect([sync.text, step.text, tick.text]).toEqual(["sync", `step ${byS}`, "tick"]);
    const [, era, nowMs] = report.text!.split(" ").map(Number);
    // The new date, or the next number if that date is before the first era.
    expect(era).toBe(FIRST_ERA + Math.max((atS + byS) * 1000, 1));
    expect(Math.abs(nowMs - (START_MS + report.atMs + byS * 1000))).toBeLessThan(5);
  }
});
