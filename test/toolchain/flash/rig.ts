/** A gateway, and consoles on a loopback port or a pty. All end with the test. */
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import type { Bench, BenchNode } from "../../../toolchain/bench/types.js";
import { type FlashOptions, flashBench } from "../../../toolchain/flash/flash-bench.js";
import { issueCredentials, issueUpdateKey } from "../../../gateway/data-folder/credentials.js";
import { nextUpdateCounter } from "../../../gateway/data-folder/update-counter.js";
import { listen } from "../../cli/listen.js";
import { startRig } from "../../gateway/rig.js";
import { eventually } from "../../support/scratch.js";
import { temporaryFolder } from "../../support/espruino.js";

export const CONNECT = 'var clock = require("driftlock").connect();';
export const CONSOLE_PASSWORD = "open-sesame";

/** What a flash leaves on a board that loads only the clock, with these files besides, in order of name. */
export function flashedNames(...others: string[]) {
  const parts = ["close", "console", "desk", "listen", "send", "strays"];
  const updater = ["", "-answer", "-boot", "-inventory", "-mover", "-trial"];
  return [
    ...[".bootcde", "driftlock", ...others],
    ...parts.map((part) => `driftlock-${part}`),
    ...updater.map((part) => `driftlock-update${part}`),
    ...["app", "build", "json", "key", "u"].map((ending) => `driftlock.${ending}`),
  ]
    .sort()
    .map((name) => (name === "driftlock.u" ? expect.stringMatching(/^driftlock\.u\d+$/) : name));
}

/** For cases that mostly wait. `test.concurrent` would mix up their `onTestFinished` clean-ups. */
export function sideBySide(title: string, cases: Record<string, () => Promise<void>>) {
  test(title, async () => {
    const report = (name: string) => (error: Error) => expect.soft(error, name).toBeUndefined();
    await Promise.all(Object.entries(cases).map(([name, run]) => run().catch(report(name))));
  });
}

/** A console's end of a cable. `tamper` may change what is typed, or cut the cable with undefined. */
export async function openCable(type: (keys: string) => void) {
  let client: Socket | undefined;
  const port = await listen((socket) => {
    client = socket.setEncoding("latin1").on("error", () => {});
    socket.on("data", (keys: string) => {
      const passed = cable.tamper(keys);
      if (passed === undefined) socket.destroy();
      else type(passed);
    });
  });
  onTestFinished(() => void client?.destroy());
  const cable = {
    device: `tcp://127.0.0.1:${port}`,
    tamper: (keys: string): string | undefined => keys,
    /** The board's end goes away, as it does on a network when the board reboots. */
    drop: () => void client?.destroy(),
    print: (text: string) => void client?.write(text, "latin1"),
    /** The same console as a serial port. */
    async pty() {
      const path = join(temporaryFolder(), "tty");
      const socat = spawn("socat", [
        `PTY,link=${path},rawer,ignoreeof`,
        `TCP:127.0.0.1:${port},nodelay`,
      ]);
      onTestFinished(() => void socat.kill("SIGKILL"));
      await eventually(() => expect(existsSync(path) && client).toBeTruthy());
      return path;
    },
    /** Cuts the cable once, in the middle of a line, when about this much has been typed. */
    cutAfter(bytes: number) {
      cable.tamper = (keys) => {
        bytes -= keys.length;
        if (bytes > 0 || keys.length < 20) return keys;
        type(keys.slice(0, 10));
        cable.tamper = (later) => later;
        return undefined;
      };
    },
  };
  return cable;
}

export async function startSite() {
  const folder = temporaryFolder();
  const { gateway, rows, get } = await startRig({ dataDir: join(folder, "data") });
  return { ...siteAt(folder, gateway.mqttPort), gateway, rows, get };
}

/** For a flash that is refused before it asks the gateway, or that does not wait for it. */
export async function siteWithoutGateway() {
  return siteAt(temporaryFolder(), await lastingPort());
}

function siteAt(folder: string, mqttPort: number) {
  const dataDir = join(folder, "data");
  const broker = `mqtt://127.0.0.1:${mqttPort}`;

  /** Flashes one board in this process. `app` is the script's text. */
  async function flash(
    { app, ...node }: Partial<BenchNode> & { device: string },
    { bench, ...options }: Partial<FlashOptions> & { bench?: Partial<Bench> } = {},
  ) {
    const appPath = app && join(temporaryFolder({ "app.js": app }), "app.js");
    const nodes = [{ id: "lamp", config: {}, app: appPath, ...node }];
    const [result] = await flashBench(
      { broker, prefix: "driftlock", nodes, ...bench },
      {
        timeoutMs: 60_000,
        waitsForSync: true,
        login: (id) => issueCredentials(dataDir, id),
        updates: (id) => ({
          key: () => issueUpdateKey(dataDir, id),
          nextCounter: () => nextUpdateCounter(dataDir),
        }),
        consolePassword: () => CONSOLE_PASSWORD,
        confirmReplace: (_id, bootCode) => Promise.reject(new Error(`Asked about ${bootCode}`)),
        onProgress() {},
        ...options,
      },
    );
    return result;
  }

  return { folder, dataDir, broker, flash };
}
