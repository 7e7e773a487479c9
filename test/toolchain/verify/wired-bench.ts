/** Emulated boards in real time, with consoles on loopback and one wire between their D4 pins. */
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type TestContext, vi } from "vitest";
import type { Bounds } from "../../../firmware/core/api.js";
import { parseDuration } from "../../../input/duration.js";
import { packagePath } from "../../../toolchain/package-path.js";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import { startGateway } from "../../../gateway/gateway.js";
import { Board } from "../../../sim/boards/espruino/board.js";
import type { Boot } from "../../../sim/boards/espruino/boot.js";
import { evaluator } from "../../../sim/boards/espruino/evaluate.js";
import { LiveBackend } from "../../../sim/live/live-backend.js";
import { Random } from "../../../sim/physics/random.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";
import { CLI, type Outcome, startNode } from "../../cli/command.js";
import { CONNECT } from "../flash/rig.js";
import { LOOPBACK } from "../../gateway/rig.js";

const COUNTED_TIME = new URL("counted-time.js", import.meta.url).href;
const SETTLED_MS = 3;

export interface BoardSpec {
  id: string;
  /** How much slower its uplink is. */
  asymmetry?: string;
  app?: string;
}

export const until = <T>(check: () => T) => vi.waitUntil(check, { timeout: 60_000, interval: 10 });

class WiredBackend extends LiveBackend {
  /** An error of the oscillator that the firmware cannot know of. */
  jumpMs = 0;
  edgeRawMs: number | undefined;
  pinChanged?: (pin: string, level: number) => void;

  override rawMs() {
    return super.rawMs() + this.jumpMs;
  }

  interruptRawMs() {
    return this.edgeRawMs ?? this.rawMs();
  }
}

/** Tests run side by side, so each brings its own context to clean up with. */
function scratch({ onTestFinished }: TestContext) {
  const folder = mkdtempSync(join(tmpdir(), "driftlock-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** With `brokerPort`, the boards and the gateway use that outside broker. */
export async function startWiredBench(
  context: TestContext,
  specs: BoardSpec[],
  brokerPort?: number,
) {
  const dataDir = scratch(context);
  const { host } = LOOPBACK;
  const gateway = await startGateway({
    ...LOOPBACK,
    dataDir,
    webRoot: packagePath("dist", "web"),
    outside: brokerPort && {
      urls: [`mqtt://${host}:${brokerPort}`],
      username: "gateway",
      password: "",
      leaseMs: 4000,
    },
  });
  context.onTestFinished(() => gateway.close());
  const port = gateway.mqttPort;
  const broker = `mqtt://${host}:${port}`;
  const { nodes } = await resolveScenario({
    duration: "1h",
    nodes: specs.map(({ id, asymmetry = "0ms" }) => ({ id, link: { preset: "ideal", asymmetry } })),
  });

  const wire = {
    /** Every board that has ever driven it. */
    drivers: new Set<string>(),
    rises: 0,
    reaches: (): boolean => true,
    /** Called as the first board gives up its stamps. A run's rounds count from 1. */
    onRound: (() => {}) as (round: number) => void,
    /** A source outside the bench. Both edges arrive before any board is next asked. */
    pulse(ids = specs.map(({ id }) => id)) {
      carry(1, ids);
      queueMicrotask(() => carry(0, ids));
    },
  };

  /** All oscillators are read at one instant, again if the thread was held up between two. */
  function carry(level: number, ids: string[]) {
    let rawsMs: number[];
    for (let startMs = -Infinity; performance.now() - startMs > 0.1; ) {
      startMs = performance.now();
      rawsMs = boards.map(({ backend }) => backend.rawMs());
    }
    for (const [index, { backend }] of boards.entries()) backend.edgeRawMs = rawsMs[index];
    const reached = wire.reaches() ? ids : [];
    queueMicrotask(() => {
      for (const { id, board, backend } of boards) {
        if (reached.includes(id)) board.drivePin("D4", level);
        backend.edgeRawMs = undefined;
      }
    });
  }

  const boards = await Promise.all(
    nodes.map(async (node, index) => {
      const { id, profile, rating } = node;
      const random = Random.fromSeed(1).fork(id);
      const thrown: string[] = [];
      let boot: Boot;
      let client: Socket | undefined;
      const backend = new WiredBackend({
        ...{ hardware: node, random, broker: { host, port }, onWake() {} },
        onLog: (text) => client?.write(`${text}\r\n`),
        onFailure: (message) => thrown.push(message),
      });
      backend.pinChanged = (_pin, level) => {
        wire.drivers.add(id);
        wire.rises += level;
        carry(
          level,
          specs.map((each) => each.id).filter((other) => other !== id),
        );
      };
      const settings = { id, broker, prefix: "driftlock", rating, intervalMs: 200, config: {} };
      const board = new Board(
        {
          profile,
          settings: { ...settings, ...issueCredentials(dataDir, id), packetBytesMax: 2048 },
          app: { path: "app.js", code: specs[index].app ?? CONNECT },
          random: () => random.next(),
          onModule: (_name, _exports, running) => (boot = running),
        },
        backend,
      );
      const run = (code: string) => {
        let value: unknown;
        boot.post(() => (value = evaluator(boot, code)()));
        return value;
      };
      const server = createServer({ noDelay: true }, (socket) => {
        client = socket.on("error", () => {});
        createInterface(socket)
          .on("line", (line) => {
            run(line.replace("\x10", ""));
            const round = /v\.collect\((\d+)\)/.exec(line)?.[1];
            if (round && index === 0) wire.onRound(Number(round));
          })
          .on("error", () => {});
      });
      await once(server.listen(0, host), "listening");
      context.onTestFinished(() => {
        client?.destroy();
        server.close();
        board.powerOff();
        backend.close();
      });
      const device = `tcp://${host}:${(server.address() as AddressInfo).port}`;
      return { id, device, board, backend, run, thrown, unplug: () => void server.close() };
    }),
  );
  for (const { board } of boards) {
    // An emulated output starts low without saying so.
    board.drivePin("D4", 0);
    board.boot();
  }

  const benchPath = join(dataDir, "bench.json");
  const benchNodes = boards.map(({ id, device }) => ({ id, device }));
  writeFileSync(benchPath, JSON.stringify({ broker, nodes: benchNodes }));

  /** Starts the command. `ended` has its JSON too, if that was asked for. */
  function verify(flags: string) {
    const words = ["verify", benchPath, "--data", dataDir, "--pin", "D4", ...flags.split(" ")];
    const { child, ended } = startNode(["--import", COUNTED_TIME, CLI, ...words], dataDir);
    const withJson = (outcome: Outcome) => ({
      ...outcome,
      json: outcome.stdout.startsWith("{") ? JSON.parse(outcome.stdout) : undefined,
    });
    context.onTestFinished(() => void child.kill("SIGKILL"));
    return { child, ended: ended.then(withJson) };
  }

  const get = async (path: string) => (await fetch(new URL(path, gateway.dashboardUrl))).json();

  /** Whether the board has had an undelayed exchange, and has finished slewing to it. */
  function isSettled(index: number) {
    const asymmetryMs = parseDuration(specs[index].asymmetry ?? "0ms");
    const beforeMs = gateway.nowMs();
    const [nowMs, bounds] = boards[index].run("[clock.now(), clock.bounds()]") as [number, Bounds];
    const errorsMs = [beforeMs, gateway.nowMs()].map((trueMs) => nowMs - trueMs - asymmetryMs / 2);
    return (
      bounds?.latest - bounds?.earliest < Math.abs(asymmetryMs) + 2 * SETTLED_MS &&
      errorsMs.every((errorMs) => Math.abs(errorMs) < SETTLED_MS)
    );
  }
  async function settled() {
    for (const index of boards.keys()) await until(() => isSettled(index));
  }
  return { gateway, boards, wire, verify, get, settled };
}
