import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../../gateway/network/listen.js";

/** Node's own queue holds 511. */
const BOARD_COUNT = 700;

const CONNECT_ALL = `
  const [port, count] = process.argv.slice(1).map(Number);
  let left = count;
  for (let at = 0; at < count; at++) net.connect(port, "127.0.0.1", () => --left || process.exit());
`;

test("a fleet that connects while the gateway is busy waits in the queue", async ({ skip }) => {
  const kernelMax =
    process.platform === "linux" ? Number(readFileSync("/proc/sys/net/core/somaxconn")) : 0;
  skip(kernelMax < BOARD_COUNT, "The kernel's own queue is shorter");
  const server = createServer((socket) => socket.destroy());
  onTestFinished(() => void server.close());
  const { port } = await listen(server, "MQTT", "127.0.0.1", 0);

  // Nothing is accepted until this returns.
  const words = ["-e", CONNECT_ALL, `${port}`, `${BOARD_COUNT}`];
  expect(spawnSync(process.execPath, words, { timeout: 20_000 }).status).toBe(0);
});
