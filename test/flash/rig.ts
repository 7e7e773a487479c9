/** A gateway, the command, and consoles on a loopback port or a pty. All end with the test. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Bench, BenchNode } from "../../firmware/toolchain/bench/types.js";
import { type FlashOptions, flashBench } from "../../firmware/toolchain/flash/flash-bench.js";
import { packagePath } from "../../firmware/toolchain/package-path.js";
import { issueCredentials } from "../../gateway/credentials.js";
import { startBench } from "../gateway/bench.js";
import { temporaryFolder } from "../support/espruino.js";

export const CLI = packagePath("dist", "cli", "main.js");
export const CONNECT = 'var clock = require("driftlock").connect();';
export const CONSOLE_PASSWORD = "open-sesame";

export const soon = (check: () => unknown) => vi.waitFor(check, { timeout: 20_000 });

/** For cases that mostly wait. `test.concurrent` would mix up their `onTestFinished` clean-ups. */
export function sideBySide(title: string, cases: Record<string, () => Promise<void>>) {
  test(title, async () => {
    const report = (name: string) => (error: Error) => expect.soft(error, name).toBeUndefined();
    await Promise.all(Object.entries(cases).map(([name, run]) => run().catch(report(name))));
  });
}

export function driftlock(args: string[], cwd: string, env: Record<string, string> = {}) {
  return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
    const options = { cwd, env: { ...process.env, ...env } };
    execFile(process.execPath, [CLI, ...args], options, (error, stdout, stderr) =>
      resolve({ code: Number(error?.code ?? 0), stdout, stderr }),
    );
  });
}

/** A console's end of a cable. `tamper` may change what is typed, or cut the cable with undefined. */
export async function openCable(type: (keys: string) => void) {
  let client: Socket | undefined;
  const server = createServer({ noDelay: true }, (socket) => {
    client = socket.setEncoding("latin1").on("error", () => {});
    socket.on("data", (keys: string) => {
      const passed = cable.tamper(keys);
      if (passed === undefined) socket.destroy();
      else type(passed);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    client?.destroy();
    server.close();
  });
  const { port } = server.address() as AddressInfo;
  const cable = {
    device: `tcp://127.0.0.1:${port}`,
    tamper: (keys: string): string | undefined => keys,
    print: (text: string) => void client?.write(text, "latin1"),
    /** The same console as a serial port. */
    async pty() {
      const path = join(temporaryFolder(), "tty");
      const socat = spawn("socat", [
        `PTY,link=${path},rawer,ignoreeof`,
        `TCP:127.0.0.1:${port},nodelay`,
      ]);
      onTestFinished(() => void socat.kill("SIGKILL"));
      await vi.waitUntil(() => existsSync(path) && client, { timeout: 20_000 });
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
  const dataDir = join(folder, "data");
  const { gateway } = await startBench({ dataDir });
  const broker = `mqtt://127.0.0.1:${gateway.mqttPort}`;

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
        timeoutMs: 20_000,
        waitsForSync: true,
        login: (id) => issueCredentials(dataDir, id),
        consolePassword: () => CONSOLE_PASSWORD,
        confirmReplace: (_id, bootCode) => Promise.reject(new Error(`Asked about ${bootCode}`)),
        onProgress() {},
        ...options,
      },
    );
    return result;
  }

  const rows = async () => {
    const response = await fetch(`http://127.0.0.1:${gateway.httpPort}/api/nodes`);
    return (await response.json()) as { id: string; status: string; online: boolean }[];
  };
  return { folder, dataDir, broker, flash, rows };
}

/** A port that refuses connections. */
export async function closedPort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
