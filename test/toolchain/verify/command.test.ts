import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { Aedes } from "aedes";
import { describe, expect, test } from "vitest";
import { runInProcess } from "../../cli/command.js";
import { CONNECT } from "../flash/rig.js";
import { PATIENTLY } from "../../support/scratch.js";
import { temporaryFolder } from "../../support/espruino.js";
import { startWiredBench, until } from "./wired-bench.js";

const QUICKLY = "--for 1s --every 100ms";
const PAIR = [{ id: "a" }, { id: "b" }];
/** Real time on a busy machine. A pairing that slipped by one pulse would be 100 ms out. */
const NOISE_MS = 10;

type Bench = Awaited<ReturnType<typeof startWiredBench>>;

function expectUntouched({ boards }: Bench) {
  for (const { run, thrown } of boards) {
    expect(run("[typeof driftlockVerify, getPinMode(D4)].join()")).toBe("undefined,input");
    expect(thrown).toEqual([]);
  }
}

describe.concurrent("driftlock verify", () => {
  test("finds half of each asymmetry, which the probes miss, and exits 1 past the limit", async (context) => {
    const bench = await startWiredBench(context, [
      { id: "even" },
      { id: "slow-up", asymmetry: "80ms" },
      { id: "slow-down", asymmetry: "-120ms" },
    ]);
    await bench.settled();
    const { code, json, stderr } = await bench.verify(`${QUICKLY} --max-skew 80ms --json`).ended;
    expect(stderr).toMatch(/even D4: OUTPUT\n {2}slow-up D4: input/);
    expect(json.pairs.map(({ a, b }) => `${a} ${b}`)).toEqual([
      "slow-up slow-down",
      "even slow-down",
      "even slow-up",
    ]);
    for (const [index, skewMs] of [100, 60, -40].entries()) {
      expect(Math.abs(json.pairs[index].meanMs - skewMs)).toBeLessThan(NOISE_MS);
      expect(json.pairs[index]).toMatchObject({ disjoint: 0, boundsCompared: json.matched });
    }
    expect(json.failures).toMatchObject([{ kind: "skew", nodes: ["slow-up", "slow-down"] }]);
    expect(code).toBe(1);
    // The probes find every board right, whenever the machine lets one through undelayed.
    for (const index of [0, 1, 2]) {
      const rowOf = async () => (await bench.get("/api/nodes"))[index];
      await context.expect
        .poll(async () => Math.abs((await rowOf()).errorMs ?? Infinity), PATIENTLY)
        .toBeLessThan(NOISE_MS);
      expect(await rowOf()).toMatchObject({ auditFailures: 0, status: "synced" });
    }
    expect(await bench.get("/api/verify")).toMatchObject([
      { sender: "even", state: "failed", matched: json.matched },
    ]);
    expect([...bench.wire.drivers]).toEqual(["even"]);
  });

  test("passes in spite of a missed and an extra edge, and leaves the boards as they were", async (context) => {
    const app = `${CONNECT}var ticks=0;setInterval(function(){ticks++},50);`;
    const bench = await startWiredBench(context, [{ id: "a", app }, { id: "b" }]);
    const { wire, boards } = bench;
    const files = boards.map(({ board }) => new Map(board.storage.files));
    wire.reaches = () => wire.rises !== 3;
    wire.onRound = () => wire.rises === 6 && wire.pulse(["a"]);
    await bench.settled();
    const flags = "--for 1200ms --every 100ms --max-skew 50ms --driver b";
    const { code, stdout } = await bench.verify(flags).ended;
    expect(stdout).toMatch(
      /^pair +mean ms +worst ms +bounds\na - b +[+-]?\d\.\d{3} +\S+ +overlap\n/,
    );
    expect(stdout).toContain("Passed: 10 of 12 pulses matched.");
    expect(code).toBe(0);
    expect([...wire.drivers]).toEqual(["b"]);
    expectUntouched(bench);
    expect(boards.map(({ board }) => board.storage.files)).toEqual(files);
    const ticks = boards[0].run("ticks");
    await until(() => boards[0].run("ticks") !== ticks);
  });

  test("exits 1 on disjoint bounds, though the skew is within the limit", async (context) => {
    const bench = await startWiredBench(context, PAIR);
    await bench.settled();
    bench.boards[1].backend.cutLink();
    bench.boards[1].backend.jumpMs = 900;
    const { code, json } = await bench.verify(`${QUICKLY} --max-skew 2s --json`).ended;
    expect(json.failures).toMatchObject([{ kind: "disjoint", nodes: ["a", "b"] }]);
    expect(json.pairs[0].disjoint).toBe(json.matched);
    expect(code).toBe(1);
  });

  test("never drives against an outside source, and measures peers by it on an outside broker", async (context) => {
    const aedes = await Aedes.createBroker();
    const server = createServer({ noDelay: true }, (socket) => aedes.handle(socket));
    await once(server.listen(0, "127.0.0.1"), "listening");
    const app = 'var clock=require("driftlock-peer").connect();';
    const bench = await startWiredBench(
      context,
      PAIR.map(({ id }) => ({ id, app })),
      (server.address() as AddressInfo).port,
    );
    bench.wire.onRound = (round) => round % 4 === 1 && bench.wire.pulse();
    context.onTestFinished(() => {
      server.close();
      aedes.close();
    });
    const nowOf = (index: number) => bench.boards[index].run("clock.now()") as number;
    await until(() => Math.abs(nowOf(0) - nowOf(1)) < NOISE_MS);
    const refused = await bench.verify(`${QUICKLY} --max-skew 50ms`).ended;
    expect(refused).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/Something else drives the wire.*--outside/),
    });
    const { code, json } = await bench.verify("--for 3s --outside --max-skew 50ms --json").ended;
    expect(json).toMatchObject({ ok: true, pairs: [{ boundsCompared: 0 }] });
    expect(code).toBe(0);
    await context.expect
      .poll(() => bench.get("/api/verify"), PATIENTLY)
      .toMatchObject([{ state: "passed", matched: json.matched }]);
    expect(bench.wire.drivers.size).toBe(0);
  });

  test("a board off the wire fails the run", async (context) => {
    const bench = await startWiredBench(context, PAIR);
    bench.wire.reaches = () => false;
    const { code, stderr } = await bench.verify(`${QUICKLY} --max-skew 1s`).ended;
    expect(stderr).toMatch(/error: b: It saw no pulses. Check that the wire/);
    expect(code).toBe(1);
  });

  test.for([
    [
      "a reboot",
      (bench: Bench) => bench.boards[1].board.boot(),
      /error: b: It rebooted during the run.*power/,
    ],
    [
      "a fault",
      (bench: Bench) => (bench.boards[1].backend.jumpMs = 5000),
      /error: b: Its clock went to "fault".*rating/,
    ],
    ["Ctrl-C", (_: Bench, child) => child.kill("SIGINT"), /error: The run was interrupted/],
  ] as const)(
    "%s fails a run that was passing, and the boards are cleaned",
    async ([, strike, cause], context) => {
      const bench = await startWiredBench(context, PAIR);
      const { child, ended } = bench.verify("--for 1min --every 100ms --max-skew 1min");
      await until(() => bench.wire.rises > 4);
      strike(bench, child);
      expect(await ended).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
      expectUntouched(bench);
    },
  );

  test("every board that is unfit is named before anything is driven", async (context) => {
    const bench = await startWiredBench(context, [
      { id: "fit" },
      { id: "lost", app: 'require("driftlock").connect({broker:"mqtt://127.0.0.1:1"})' },
      { id: "busy", app: `${CONNECT}digitalWrite(D4,0)` },
      { id: "swapped", app: 'require("driftlock").connect({id:"other"})' },
      { id: "flash" },
      { id: "pinless" },
    ]);
    const reachable = bench.boards.filter(({ id }) => /fit|busy|flash|pinless/.test(id));
    await until(() => reachable.every(({ run }) => run("clock.status()") === "synced"));
    const { code, stderr } = await bench.verify(
      "--max-skew 1s --timeout 1s --pin flash=D7 --pin pinless=B4",
    ).ended;
    expect(stderr.split("\n").filter((line) => line.startsWith("error"))).toEqual(
      [
        /lost: It is not synced.*broker/,
        /busy: Its app drives D4.*--pin busy=PIN/,
        /swapped: .*says that it is "other"/,
        /flash: .*flash chip/,
        /pinless: Its pin B4 does not exist/,
      ].map((cause) => expect.stringMatching(cause)),
    );
    expect(code).toBe(1);
    expect(bench.wire.drivers.size).toBe(0);
  });
});

test("a Lua board is refused with exit 2", async () => {
  const folder = temporaryFolder({
    "bench.yaml":
      "{broker: 'mqtt://127.0.0.1:1', nodes: [{id: a, device: ./a}, {id: b, device: ./b, board: NODEMCU_LUA}]}",
  });
  const words = "verify --pin D4 --max-skew 2ms --data data".split(" ");
  const { code, stderr } = await runInProcess(words, folder);
  expect(stderr).toMatch(/b runs NodeMCU's Lua.*--only/);
  expect(code).toBe(2);
});
