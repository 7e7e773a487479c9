import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { publish, soon, startRouter } from "./rig.js";

test("Aedes parses only what the owner gives it, and asks again when told to", async () => {
  const peer = await (await startRouter()).logIn("lamp");
  await nextTurn();
  peer.owner.read.mockClear().mockReturnValue(null);
  peer.send({ cmd: "pingreq" });
  await soon(() => expect(peer.owner.read).toHaveBeenCalled());
  await nextTurn();
  expect(peer.socket.readableLength).toBe(2);

  peer.owner.read.mockReset();
  peer.client.readAgain();
  await soon(() => expect(peer.got("pingresp")).toHaveLength(1));
});

test("Aedes asks for more once it has answered the login, with no new bytes to prompt it", async () => {
  const peer = (await startRouter()).open();
  // The login comes alone, and the ping behind it only to a client that is connected.
  peer.owner.read.mockImplementation(() => (peer.client.isConnected ? peer.socket.read() : null));
  peer.owner.read.mockImplementationOnce(() => peer.socket.read(peer.socket.readableLength - 2));
  peer.send({ cmd: "connect", clientId: "id" }, { cmd: "pingreq" });
  await soon(() => expect(peer.got("pingresp")).toHaveLength(1));
});

test("a subscriber that does not read is reported, and holds up no publisher", async () => {
  const { logIn } = await startRouter();
  const stalled = await (await logIn("stalled")).subscribe(["news"]);
  stalled.isReading = false;
  const lamp = await logIn("lamp");
  lamp.send(publish("news", "x".repeat(stalled.socket.writableHighWaterMark)));
  await soon(() => expect(stalled.owner.onBuffered).toHaveBeenCalledOnce());
  lamp.send({ cmd: "pingreq" });
  await soon(() => expect(lamp.got("pingresp")).toHaveLength(1));

  stalled.client.send("time", "1");
  expect(stalled.owner.onBuffered).toHaveBeenCalledTimes(2);
});

test("a direct send never lands inside one of Aedes's packets", async () => {
  const { router, logIn } = await startRouter();
  const peer = await (await logIn("lamp")).subscribe(["news"]);
  const long = "x".repeat(100_000);
  router.publish("news", long, expect.unreachable);
  for (let turn = 0; turn < 10; turn++) {
    peer.client.send("time", "now");
    await nextTurn();
  }
  expect(peer.texts().sort()).toEqual([...Array(10).fill("now"), long]);
});

test("the writes that a closing socket discards share one error", async () => {
  const peer = await (await startRouter()).logIn("lamp");
  peer.isReading = false;
  peer.client.send("time", "first");
  const errors = new Set();
  for (let count = 0; count < 100; count++) peer.socket.write("more", (error) => errors.add(error));
  peer.socket.destroy();
  peer.finishWrite();
  await soon(() => expect([...errors]).toEqual([expect.any(Error)]));
});

test("subscriptions are counted filter by filter, and an inherited name is not one", async () => {
  const counts: number[] = [];
  const maySubscribe = () => counts.push(peer.client.subscriptionCount) > 0;
  const peer = await (await startRouter({ maySubscribe })).logIn("lamp");
  await peer.subscribe(["a", "b", "c"]);
  expect(counts).toEqual([0, 1, 2]);
  expect(["a", "d", "constructor"].filter((name) => peer.client.isSubscribedTo(name))).toEqual([
    "a",
  ]);
});
