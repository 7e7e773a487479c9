import { expect, test, vi } from "vitest";
import { soon, startAcceptor } from "./rig.js";

test("a client id is its login's own, and is known when the login is judged", async () => {
  const ids: string[] = [];
  const { open, logIn } = await startAcceptor({
    logIn: async () => (ids.push(first.client.id), "accepted"),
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
  const { logIn } = await startAcceptor();
  const fields = { protocolId: "MQIsdp", protocolVersion: 3, clientId: "x".repeat(23) };
  expect((await logIn("lamp", fields)).got("connack")).toMatchObject([{ returnCode: 0 }]);
});

test.each([
  ["accepted", 0, false],
  ["resumed", 0, true],
  ["busy", 3, false],
  ["refused", 5, false],
])(
  "a login that is %s gets code %i, session present %s",
  async (verdict, returnCode, sessionPresent) => {
    const hooks = { logIn: vi.fn(async () => verdict) };
    const peer = await (await startAcceptor(hooks)).logIn("lamp", { clean: false });
    expect(hooks.logIn).toHaveBeenCalledWith(
      peer.owner,
      expect.objectContaining({ keepsSession: true }),
    );
    expect(peer.got("connack")).toMatchObject([{ returnCode, sessionPresent }]);
  },
);

test("a will is shown with the login, and handed over once the socket is gone", async () => {
  const hooks = { logIn: vi.fn(async () => "accepted"), takeWill: vi.fn() };
  const { logIn } = await startAcceptor(hooks);
  const will = { topic: "gone", qos: 1, retain: true };
  const { owner, socket } = await logIn("lamp", { will: { ...will, payload: "bye" } });
  expect(hooks.logIn).toHaveBeenCalledWith(owner, expect.objectContaining({ willTopic: "gone" }));
  socket.destroy();
  await soon(() =>
    expect(hooks.takeWill).toHaveBeenCalledExactlyOnceWith(owner, expect.objectContaining(will)),
  );
});

test("closing ends the connections that have not logged in too", async () => {
  const { acceptor, open, logIn } = await startAcceptor();
  const peers = [open(), await logIn("lamp")];
  expect(acceptor.clientCount).toBe(2);
  await acceptor.close();
  expect(peers.map(({ socket }) => socket.destroyed)).toEqual([true, true]);
  await soon(() => expect(acceptor.clientCount).toBe(0));
});
