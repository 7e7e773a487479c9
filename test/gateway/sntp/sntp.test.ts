import { execFile } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { replyTo } from "../../../gateway/sntp/packet.js";
import { SntpRates } from "../../../gateway/sntp/rates.js";
import { CHRONY, DELETE, INSERT, kernel, NO_DAEMON, pretendKernel } from "../host/kernel.js";
import { eventually, scratchFolder, startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";

beforeEach(withoutThreads);

/** `flags` is the leap indicator, version and mode. */
function request(flags = 0x23, transmit = "00".repeat(8)) {
  const bytes = Buffer.alloc(48);
  bytes[0] = flags;
  bytes.write(transmit, 40, "hex");
  return bytes;
}

const timeMsAt = (bytes: Buffer, at: number) =>
  (((bytes.readUInt32BE(at) - 2_208_988_800) >>> 0) + bytes.readUInt32BE(at + 4) / 2 ** 32) * 1000;
const dispersionMsOf = (reply: Buffer) => (reply.readUInt32BE(8) / 2 ** 16) * 1000;

async function startServer() {
  const { gateway } = await startRig({ sntpPort: 0 });
  const socket = createSocket("udp4");
  onTestFinished(() => void socket.close());
  await once(socket.bind(0, "127.0.0.1"), "listening");
  const replies: Buffer[] = [];
  socket.on("message", (reply) => replies.push(reply));
  const send = (bytes: Buffer) => socket.send(bytes, gateway.sntpPort, "127.0.0.1");
  async function ask(bytes = request()): Promise<Buffer> {
    send(bytes);
    return (await once(socket, "message"))[0];
  }
  return { gateway, replies, send, ask };
}

test("it is off by default, and a port in use is named", async () => {
  expect((await startRig()).gateway.sntpPort).toBeUndefined();
  const { sntpPort } = (await startServer()).gateway;
  await expect(startRig({ sntpPort })).rejects.toThrow(
    `Cannot serve SNTP on 127.0.0.1 port ${sntpPort}: the port is in use`,
  );
});

test.each([
  ["Tasmota", request(0xe3), 4],
  ["lwIP", request(0x23, "0123456789abcdef"), 4],
  ["MicroPython", request(0x1b), 3],
])("an offline host's reply passes the checks of %s", async (_name, asked, version) => {
  pretendKernel(NO_DAEMON);
  const { gateway, ask } = await startServer();
  const [fromMs, reply, untilMs] = [gateway.nowMs(), await ask(asked), gateway.nowMs()];
  expect(reply).toHaveLength(48);
  expect([reply[0] >> 6, (reply[0] >> 3) & 7, reply[0] & 7, reply[1]]).toEqual([0, version, 4, 10]);
  expect([...reply.subarray(12, 16)]).toEqual([127, 127, 1, 1]);
  expect(reply.subarray(24, 32)).toEqual(asked.subarray(40));
  expect(dispersionMsOf(reply)).toBe(1000);
  const timesMs = [fromMs, timeMsAt(reply, 32), timeMsAt(reply, 40), untilMs];
  expect(timesMs).toEqual([...timesMs].sort((a, b) => a - b));
});

test("the daemon's error and leap second reach the reply", async () => {
  const setKernel = pretendKernel(kernel(INSERT, 2_000_000, 310));
  const { ask } = await startServer();
  const reply = await ask();
  expect(reply[0] >> 6).toBe(1);
  expect(dispersionMsOf(reply)).toBeGreaterThanOrEqual(2001);
  setKernel(kernel(DELETE, 11_500, 310));
  expect((await ask())[0] >> 6).toBe(2);
});

test("the dispersion is the offset plus its error, rounded up, and the seconds wrap in 2036", () => {
  const sentMs = Date.UTC(2036, 1, 7, 6, 28, 17, 500);
  const utc = { offsetMs: -30, errorMs: 12 };
  const reply = replyTo(request(), { receivedMs: sentMs, sentMs, utc });
  expect(dispersionMsOf(reply)).toBeGreaterThanOrEqual(42);
  expect(dispersionMsOf(reply)).toBeLessThan(42.02);
  expect(reply.toString("hex", 40)).toBe("0000000180000000");
});

test("only a client's whole request is answered, and never at greater length", async () => {
  const { send, ask, replies } = await startServer();
  for (const mode of [0, 1, 2, 4, 5, 6, 7]) send(request(0x20 | mode));
  for (const version of [0, 5, 7]) send(request((version << 3) | 3));
  for (const length of [0, 47]) send(request().subarray(0, length));
  await ask(Buffer.concat([request(0x23, "ff".repeat(8)), Buffer.alloc(20)]));
  expect(replies.map((reply) => [reply.length, reply[24]])).toEqual([[48, 0xff]]);
});

test("a client that asks too often goes unanswered", async () => {
  const { send, replies } = await startServer();
  for (let count = 0; count < 100; count++) send(request());
  await eventually(() => {
    send(request(0x23, "ff".repeat(8)));
    expect(replies.at(-1)?.[24]).toBe(0xff);
  });
  expect(replies.length).toBeGreaterThan(16);
  expect(replies.length).toBeLessThan(50);
});

test("a noisy address takes only its own share of the total", () => {
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => now.mockRestore());
  const rates = new SntpRates();
  const admitted = (address: (index: number) => string) =>
    Array.from({ length: 5000 }, (_, index) => rates.admits(address(index))).filter(Boolean);
  expect(admitted(() => "noisy")).toHaveLength(16);
  expect(admitted(String)).toHaveLength(1000 - 16);
});

test.each([
  ["no time server", NO_DAEMON],
  ["a time server", CHRONY],
])("chrony takes the time of a gateway whose host has %s", async (_name, state) => {
  pretendKernel(state);
  const { gateway } = await startServer();
  const folder = scratchFolder();
  const config = join(folder, "chrony.conf");
  const server = `server 127.0.0.1 port ${gateway.sntpPort} iburst maxsamples 1`;
  writeFileSync(config, `${server}\ncmdport 0\npidfile ${join(folder, "pid")}\n`);
  // -Q only prints the offset, and -x gives up control of the clock as well.
  const words = ["-Q", "-x", "-t", "20", "-u", userInfo().username, "-f", config];
  const env = { PATH: `${process.env.PATH}:/usr/local/sbin:/usr/sbin` };
  const fromMs = performance.now();
  const { stderr } = await promisify(execFile)("chronyd", words, { env });
  const offsetMs =
    1000 * Number(/System clock wrong by (\S+) seconds \(ignored\)/.exec(stderr)?.[1]);
  // A measurement is good to half its round trip.
  expect(Math.abs(offsetMs)).toBeLessThan((performance.now() - fromMs) / 2);
});
