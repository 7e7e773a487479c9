import { expect, test, vi } from "vitest";
import { isRoutable } from "../../../gateway/aedes/topics.js";
import { publish, soon, startRouter } from "./rig.js";

test("a client id is its login's own, and is known when the login is judged", async () => {
  const ids: string[] = [];
  const { open, logIn } = await startRouter({
    logIn: () => (ids.push(first.client.id), "accepted"),
  });
  const first = open();
  first.send({ cmd: "connect", clientId: "id", username: "lamp" });
  await soon(() => expect(ids).toEqual(["lamp/id"]));
  await logIn("pump");
  expect(first.socket.destroyed).toBe(false);
  await logIn("lamp");
  expect(first.socket.destroyed).toBe(true);
});

test("MQTT 3.1's longest client id still fits behind the login's name", async () => {
  const { logIn } = await startRouter();
  const fields = { protocolId: "MQIsdp", protocolVersion: 3, clientId: "x".repeat(23) };
  expect((await logIn("lamp", fields)).got("connack")).toMatchObject([{ returnCode: 0 }]);
});

test("no session is kept, even for a client that asks", async () => {
  const { logIn } = await startRouter();
  const first = await (await logIn("lamp", { clean: false })).subscribe(["news"], 1);
  first.client.close();
  const second = await logIn("lamp", { clean: false });
  expect(second.got("connack")).toMatchObject([{ sessionPresent: false }]);
  expect(second.client.subscriptionCount).toBe(0);
});

test.each([
  ["busy", 3],
  ["refused", 5],
])("a login that is %s gets return code %i", async (verdict, returnCode) => {
  const { logIn } = await startRouter({ logIn: () => verdict });
  expect((await logIn("lamp")).got("connack")).toMatchObject([{ returnCode }]);
});

test("a will is shown with the login, and judged as its owner's once the socket is gone", async () => {
  const hooks = { logIn: vi.fn(() => "accepted"), mayPublish: vi.fn(() => true) };
  const { logIn } = await startRouter(hooks);
  const { owner, socket } = await logIn("lamp", { will: { topic: "gone", payload: "bye" } });
  expect(hooks.logIn).toHaveBeenCalledWith(owner, expect.objectContaining({ willTopic: "gone" }));
  socket.destroy();
  const will = expect.objectContaining({ topic: "gone" });
  await soon(() => expect(hooks.mayPublish).toHaveBeenCalledExactlyOnceWith(owner, will));
});

test("a publish is judged in the turn that read it, so that a reply waits for nothing", async () => {
  const mayPublish = vi.fn(() => true);
  const peer = await (await startRouter({ mayPublish })).logIn("lamp");
  await soon(() => expect(peer.client.isConnected).toBe(true));
  peer.send(publish("sync", "1"));
  peer.client.readAgain();
  expect(mayPublish).toHaveBeenCalledOnce();
});

test("a burst that nobody hears does not overflow the stack behind one that is heard", async () => {
  const { router, logIn } = await startRouter();
  const peer = await (await logIn("lamp")).subscribe(["heard"]);
  for (let count = 0; count < 200; count++) router.publish("heard", "", expect.unreachable);
  for (let count = 0; count < 20_000; count++) router.publish("unheard", "", expect.unreachable);
  router.publish("heard", "last", expect.unreachable);
  await soon(() => expect(peer.texts().at(-1)).toBe("last"));
});

test.each([100, 101])("`isRoutable` agrees with Aedes on a topic of %i levels", async (levels) => {
  const topic = Array(levels).fill("a").join("/");
  const peer = await (await startRouter()).logIn("lamp");
  peer.send(publish(topic, "", { qos: 1, messageId: 1 }));
  await soon(() => expect(peer.socket.destroyed || peer.got("puback").length > 0).toBe(true));
  expect(peer.socket.destroyed).toBe(!isRoutable(topic));
});

test("closing ends the connections that have not logged in too", async () => {
  const { router, open, logIn } = await startRouter();
  const peers = [open(), await logIn("lamp")];
  expect(router.clientCount).toBe(2);
  await router.close();
  expect(peers.map(({ socket }) => socket.destroyed)).toEqual([true, true]);
  await soon(() => expect(router.clientCount).toBe(0));
});
