import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { connectAsync } from "mqtt";
import { expect, onTestFinished, test } from "vitest";
import { eventually, scratchFolder } from "../support/scratch.js";

const CLI = "dist/cli/main.js";
const run = (...args: string[]) =>
  spawnSync(process.execPath, [CLI, ...args], { encoding: "utf8" });

test.each(["SIGINT", "SIGTERM"] as const)(
  "a new login works at once; %s exits 0",
  async (signal) => {
    const data = ["--data", scratchFolder()];
    const places = ["--host", "127.0.0.1", "--port", "0", "--http", "0"];
    const gateway = spawn(process.execPath, [CLI, "gateway", ...places, ...data]);
    onTestFinished(() => void gateway.kill("SIGKILL"));
    let output = "";
    for (const stream of [gateway.stdout, gateway.stderr]) {
      stream.on("data", (chunk) => (output += chunk));
    }
    await eventually(() => expect(output).toContain("Dashboard: http://127.0.0.1:"));

    const login = JSON.parse(run("credentials", "lamp", "--json", ...data).stdout);
    const port = /MQTT: port (\d+)/.exec(output)![1];
    const client = await connectAsync(`mqtt://127.0.0.1:${port}`, { ...login, reconnectPeriod: 0 });
    onTestFinished(() => void client.end(true));

    gateway.kill(signal);
    expect(await once(gateway, "close")).toEqual([0, null]);
    expect(output).toContain("Stopping");
    expect(output).not.toContain(login.password);
  },
);

test.runIf(process.platform === "linux")("a log on a full disk stops nothing", async () => {
  const words = ["--host", "127.0.0.1", "--port", "0", "--http", "0", "--data", scratchFolder()];
  const full = openSync("/dev/full", "w");
  const gateway = spawn(process.execPath, [CLI, "gateway", ...words], {
    stdio: ["ignore", "pipe", full],
  });
  closeSync(full);
  onTestFinished(() => void gateway.kill("SIGKILL"));
  await once(gateway.stdout, "data");
  gateway.kill("SIGTERM");
  expect(await once(gateway, "close")).toEqual([0, null]);
});

test.each([
  [["gateway", "--host", "127.0.0.1", "--port", "65536"], "A port is"],
  [["gateway", "--host", "127.0.0.1", "--prefix", "site/#"], "A prefix is"],
  [["credentials", "a/b"], "An id is"],
  [["credentials", "nobody", "--revoke"], "has no login"],
])("%j exits 2 with the cause", (args, cause) => {
  const { status, stderr } = run(...args, "--data", scratchFolder());
  expect(stderr).toContain(cause);
  expect(status).toBe(2);
});
