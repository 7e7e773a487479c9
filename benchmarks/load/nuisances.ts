/** The two bad clients. Each logs in again if it is dropped, and stops when its time is up. */
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { generate } from "mqtt-packet";
import type { Credentials } from "../../gateway/data-folder/credentials.js";
import { LOOPBACK, publishPacket, subscribePacket } from "./packets.js";

const BATCH_ROUNDS = 200;
/** For one connection. */
const FLOOD_BYTES_MAX = 2 ** 30;
const RETRY_MS = 1000;

/** Resolves with the number of times that it began `misbehave`. */
async function keepConnected(
  port: number,
  { username, password }: Credentials,
  forMs: number,
  misbehave: (socket: Socket) => void,
): Promise<number> {
  const endMs = performance.now() + forMs;
  let loginCount = 0;
  while (performance.now() < endMs) {
    const socket = connect({ host: LOOPBACK, port }).on("error", () => {});
    // A reset, or the kernel would go on delivering what it holds.
    const timer = setTimeout(() => socket.resetAndDestroy(), endMs - performance.now());
    socket.write(
      generate({ cmd: "connect", clientId: username, username, password: Buffer.from(password) }),
    );
    socket.once("data", (connack: Buffer) => {
      if (connack.at(-1) !== 0) return;
      loginCount += 1;
      misbehave(socket);
    });
    await new Promise((resolve) => socket.once("close", resolve));
    clearTimeout(timer);
    await sleep(Math.min(RETRY_MS, Math.max(endMs - performance.now(), 0)));
  }
  return loginCount;
}

/** Subscribes to everything and reads nothing. Its pings tell it when it has been dropped. */
export function stall(port: number, login: Credentials, forMs: number): Promise<number> {
  return keepConnected(port, login, forMs, (socket) => {
    socket.pause().write(subscribePacket("#"));
    const timer = setInterval(() => socket.write(generate({ cmd: "pingreq" })), RETRY_MS);
    socket.once("close", () => clearInterval(timer));
  });
}

/** Sends time requests, events and app messages as fast as the socket takes them. */
export function flood(port: number, login: Credentials, forMs: number): Promise<number> {
  const name = login.username;
  let count = 0;
  function nextRound(): Buffer[] {
    count += 1;
    const stamp = { node: name, lamport: count, vector: { [name]: count } };
    return [
      publishPacket(`driftlock/sync/${name}`, `1,1,${count},unsynced,0,0,0,0,0,0,0,0,0,0,0,0`),
      publishPacket(`driftlock/event/${name}`, JSON.stringify([1, stamp, "flood", 0])),
      publishPacket("app/flood", "x".repeat(2000)),
    ];
  }
  return keepConnected(port, login, forMs, (socket) => {
    function writeBatch(error?: Error | null): void {
      if (error || socket.destroyed || socket.bytesWritten > FLOOD_BYTES_MAX) return;
      const batch = Buffer.concat(Array.from({ length: BATCH_ROUNDS }, nextRound).flat());
      socket.write(batch, (failure) => setImmediate(writeBatch, failure));
    }
    socket.resume();
    writeBatch();
  });
}
