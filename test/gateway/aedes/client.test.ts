import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { soon, startAcceptor } from "./rig.js";

const PING = { cmd: "pingreq" };

async function connectedPeer(fields = {}) {
  const peer = await (await startAcceptor()).logIn("lamp", fields);
  await soon(() => expect(peer.owner.onConnected).toHaveBeenCalledOnce());
  return peer;
}

test("Aedes parses only what the owner gives it, and asks again when told to", async () => {
  const peer = await connectedPeer();
  peer.owner.read.mockClear().mockReturnValue(null);
  peer.send(PING);
  await soon(() => expect(peer.owner.read).toHaveBeenCalled());
  await nextTurn();
  expect(peer.socket.readableLength).toBe(2);

  peer.owner.read.mockReset();
  peer.client.readAgain();
  expect(peer.owner.onPacket).toHaveBeenCalledOnce();
});

test("Aedes asks for more once it has answered the login, and has said so first", async () => {
  const peer = (await startAcceptor()).open();
  // The login comes alone, and the ping behind it only to a client that is connected.
  peer.owner.read.mockImplementation(() => (peer.client.isConnected ? peer.socket.read() : null));
  peer.owner.read.mockImplementationOnce(() => peer.socket.read(peer.socket.readableLength - 2));
  peer.owner.onConnected.mockImplementation(() => peer.got("connack").length);
  peer.send({ cmd: "connect", clientId: "id" }, PING);
  await soon(() => expect(peer.owner.onPacket).toHaveBeenCalledOnce());
  expect(peer.owner.onConnected).toHaveBeenCalledBefore(peer.owner.onPacket);
  expect(peer.owner.onConnected).toHaveReturnedWith(1);
});

test("the owner gets each packet up to DISCONNECT, and Aedes answers none", async () => {
  const peer = await connectedPeer();
  const publish = { cmd: "publish", topic: "a", payload: "", qos: 1, messageId: 1 };
  peer.send(publish, PING, { cmd: "disconnect" }, PING);
  await soon(() => expect(peer.socket.destroyed).toBe(true));
  expect(peer.owner.onPacket.mock.calls.map(([{ cmd }]) => cmd)).toEqual(["publish", "pingreq"]);
  expect([...peer.got("puback"), ...peer.got("pingresp")]).toEqual([]);
});

test("the owner's packets renew Aedes's keep-alive", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const peer = await connectedPeer({ keepalive: 100 });
  for (let count = 0; count < 3; count++) {
    vi.advanceTimersByTime(100_000);
    peer.send(PING);
    await nextTurn();
  }
  expect(peer.socket.destroyed).toBe(false);
  vi.advanceTimersByTime(151_000);
  expect(peer.socket.destroyed).toBe(true);
});
