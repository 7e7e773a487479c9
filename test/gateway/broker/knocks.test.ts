import { createSocket } from "node:dgram";
import { once } from "node:events";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { answerKnocks } from "../../../gateway/broker/knocks.js";

const LOOPBACK = { address: "127.0.0.1", family: "IPv4" };

async function start(port: number, lines: string[] = []) {
  const log = pino({}, { write: (line) => lines.push(line) });
  const socket = await answerKnocks({ ...LOOPBACK, port }, log);
  onTestFinished(() => void socket.close());
  return socket;
}

test("a knock is answered, and nothing else is", async () => {
  const { port } = (await start(0)).address();
  const [stranger, board] = [createSocket("udp4"), createSocket("udp4")];
  onTestFinished(() => [stranger, board].forEach((each) => each.close()));
  const heard: string[] = [];
  stranger.on("message", (bytes) => heard.push(String(bytes)));
  for (const text of ["", "1", "2,knock", "1,knock "]) {
    await new Promise((sent) => stranger.send(text, port, LOOPBACK.address, sent));
  }
  board.send("1,knock", port, LOOPBACK.address);
  expect(String((await once(board, "message"))[0])).toBe("1");
  await new Promise(setImmediate);
  expect(heard).toEqual([]);
});

test("a UDP port that is taken is a warning", async () => {
  const lines: string[] = [];
  await start((await start(0)).address().port, lines);
  expect(lines).toEqual([expect.stringContaining("EADDRINUSE")]);
});
