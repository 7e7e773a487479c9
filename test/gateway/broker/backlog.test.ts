import { Duplex } from "node:stream";
import { expect, test } from "vitest";
import { Backlog } from "../../../gateway/broker/backlog.js";
import { DEFAULT_LIMITS } from "../../../gateway/broker/limits.js";

/** A socket whose peer reads only when `takeAll` is called. */
function slowSocket() {
  let done = () => {};
  const socket = new Duplex({ read() {}, writev: (_chunks, callback) => (done = callback) });
  socket.on("error", () => {});
  return { socket, takeAll: () => done() };
}

test("short packets fill a backlog by their count", () => {
  const { socket } = slowSocket();
  const backlog = new Backlog(socket, DEFAULT_LIMITS);
  let count = 0;
  do socket.write("tiny");
  while (backlog.admitPacket() && ++count < 1e6);
  expect(count).toBe(DEFAULT_LIMITS.backlogPacketsMax);
});

test("a reader that is always a little behind is kept", () => {
  const { socket, takeAll } = slowSocket();
  const backlog = new Backlog(socket, { ...DEFAULT_LIMITS, backlogPacketsMax: 10 });
  for (let count = 1; count <= 1000; count++) {
    socket.write("tiny");
    expect(backlog.admitPacket()).toBe(true);
    if (count % 5 === 0) takeAll();
  }
});

test("a reader that keeps up with ever longer packets is kept", () => {
  const { socket, takeAll } = slowSocket();
  const backlog = new Backlog(socket, { ...DEFAULT_LIMITS, backlogPacketsMax: 10 });
  for (let count = 0; count < 100; count++) {
    socket.write(Buffer.alloc(socket.writableHighWaterMark + count));
    expect(backlog.admitPacket()).toBe(true);
    takeAll();
  }
});
