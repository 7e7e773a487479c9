import { once } from "node:events";
import { renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { generate } from "mqtt-packet";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { issueCredentials, revokeCredentials } from "../../../gateway/data-folder/credentials.js";
import { eventually, startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";
import { request } from "../wire-samples.js";

beforeEach(withoutThreads);

const publishPacket = (topic: string, payload: string, retain = false) =>
  generate({ cmd: "publish", topic, payload, retain, qos: 0, dup: false });
const will = (topic: string, text: string) => ({ will: { topic, payload: Buffer.from(text) } });

function stepWallClock(byMs: number) {
  const realNow = Date.now;
  const spy = vi.spyOn(Date, "now").mockImplementation(() => realNow() + byMs);
  onTestFinished(() => spy.mockRestore());
}

/** What a first start retains. */
const NO_HANDOVERS = { topic: "driftlock/eras", text: "[1,[]]" };

describe("time", () => {
  test("a reply's stamps lie between the send and the receipt", async () => {
    const { gateway, login } = await startRig();
    const lamp = await login("lamp");
    for (let sequence = 1; sequence <= 20; sequence++) {
      const beforeUs = gateway.nowMs() * 1000;
      const reply = await lamp.ask(request({ sequence }));
      expect(reply).toMatchObject({ era: gateway.era, boot: 77, sequence });
      expect(reply.receivedUs).toBeGreaterThanOrEqual(beforeUs);
      expect(reply.sentUs).toBeGreaterThanOrEqual(reply.receivedUs - 1);
      expect(reply.sentUs).toBeLessThanOrEqual(gateway.nowMs() * 1000);
    }
  });

  test("a split request is stamped no earlier than its last byte", async () => {
    const { gateway, openSocket } = await startRig();
    const { socket } = await openSocket("lamp");
    const packet = publishPacket("driftlock/sync/lamp", request());
    socket.write(packet.subarray(0, -1));
    await sleep(30);
    const lastByteUs = gateway.nowMs() * 1000;
    socket.write(packet.subarray(-1));
    const [reply] = await once(socket, "data");
    expect(Number(String(reply).split(",")[2])).toBeGreaterThanOrEqual(lastByteUs);
  });

  test("a malformed request is counted, and the next is answered", async () => {
    const { login, metrics } = await startRig();
    const lamp = await login("lamp");
    lamp.client.publish("driftlock/sync/lamp", "1,77");
    expect(await lamp.ask(request({ sequence: 2 }))).toMatchObject({ sequence: 2 });
    expect(await metrics()).toContain('driftlock_requests_total{outcome="malformed"} 1');
  });

  test("setting the wall clock starts an era, and a restart a later one", async () => {
    const first = await startRig();
    const lamp = await first.login("lamp");
    const before = await lamp.ask(request());
    stepWallClock(3_600_000);
    const after = await lamp.ask(request({ sequence: 2 }));
    expect(after.era).toBeGreaterThan(before.era);
    expect(after.sentUs - before.sentUs).toBeGreaterThan(3_599_000_000);
    await first.gateway.close();
    const second = await startRig({ dataDir: first.dataDir });
    expect(second.gateway.era).toBeGreaterThan(after.era);
  });

  test("no time is served while a new era cannot be saved", async () => {
    const { gateway, dataDir, login } = await startRig();
    const lamp = await login("lamp");
    const eras = join(dataDir, "eras");
    const oldEra = gateway.era;
    renameSync(eras, `${eras}.away`);
    writeFileSync(eras, "in the way");
    stepWallClock(-60_000);
    await lamp.client.publishAsync("driftlock/sync/lamp", request(), { qos: 1 });
    expect(lamp.inbox).toEqual([]);

    rmSync(eras);
    renameSync(`${eras}.away`, eras);
    await eventually(() => expect(gateway.era).toBeGreaterThan(oldEra));
    expect(await lamp.ask(request({ sequence: 2 }))).toMatchObject({ era: gateway.era });
  });
});

describe("logins", () => {
  test("only a name's own password is accepted", async () => {
    const { dataDir, login } = await startRig();
    const { password } = issueCredentials(dataDir, "pump");
    for (const wrong of [
      { username: undefined, password: undefined },
      { password: undefined },
      { password },
      { username: "nobody" },
      { username: "../secret" },
    ]) {
      await expect(login("lamp", wrong)).rejects.toThrow("Not authorized");
    }
    expect((await login("lamp")).client.connected).toBe(true);
  });

  test("revoking drops the connection, and issuing again gives a new password", async () => {
    const { dataDir, login } = await startRig();
    const old = issueCredentials(dataDir, "lamp");
    const pump = await login("pump");
    await pump.client.subscribeAsync("app/#");
    const lamp = await login("lamp", will("app/last-word", "x"));
    revokeCredentials(dataDir, "lamp");
    await lamp.closed;
    await expect(login("lamp", old)).rejects.toThrow("Not authorized");
    (await login("lamp")).client.publish("app/back", "x");
    await eventually(() => expect(pump.inbox).toEqual([{ topic: "app/back", text: "x" }]));
  });

  test("taking another login's client id evicts nobody", async () => {
    const { login } = await startRig();
    const lamp = await login("lamp");
    await login("pump", { clientId: "lamp" });
    expect(await lamp.ask(request())).toMatchObject({ sequence: 1 });
  });
});

describe("topics", () => {
  test.each([
    "driftlock/time/lamp",
    "driftlock/time/pump",
    "driftlock/status/pump",
    "driftlock/sync/lamp",
    "driftlock/leave/lamp",
    "driftlock/other",
    "$SYS/x/new/clients",
  ])("pump can neither publish nor leave a will on %s", async (topic) => {
    const { login } = await startRig();
    const lamp = await login("lamp");
    await lamp.client.subscribeAsync("#");
    await expect(login("pump", will(topic, "1,77"))).rejects.toThrow("Not authorized");
    const pump = await login("pump");
    pump.client.publish(topic, request());
    await pump.closed;
    lamp.client.publish("end", "");
    await eventually(() => expect(lamp.inbox).toEqual([NO_HANDOVERS, { topic: "end", text: "" }]));
  });

  test("a will with a malformed topic is refused", async () => {
    const { login } = await startRig();
    for (const topic of ["app/#", `${"a/".repeat(100)}a`]) {
      await expect(login("pump", will(topic, "x"))).rejects.toThrow("Not authorized");
    }
  });

  test("a wildcard gives status and app topics, and nothing of other boards", async () => {
    const { login } = await startRig();
    const viewer = await login("viewer");
    await viewer.client.subscribeAsync(["#", "driftlock/+/lamp"]);
    for (const filter of ["driftlock/time/lamp", "driftlock/sync/lamp", "$SYS/#"]) {
      await expect(viewer.client.subscribeAsync(filter)).rejects.toThrow("Subscribe error");
    }
    const lamp = await login("lamp");
    lamp.client.publish("driftlock2/door", "open");
    await lamp.ask(request());
    lamp.client.publish("driftlock/leave/lamp", "1,77,0");
    await eventually(() =>
      expect(JSON.parse(viewer.inbox.at(-1)!.text)).toMatchObject({ id: "lamp", online: false }),
    );
    const topics = new Set(viewer.inbox.map(({ topic }) => topic));
    expect([...topics]).toEqual([NO_HANDOVERS.topic, "driftlock2/door", "driftlock/status/lamp"]);
  });

  test("app messages are retained, and none is lost among plain ones", async () => {
    const { login, openSocket } = await startRig();
    const early = await login("early");
    await early.client.subscribeAsync("app/#");
    const { socket } = await openSocket("lamp");
    const texts = ["0", "1", "2", "3"];
    socket.write(
      Buffer.concat(texts.map((text, at) => publishPacket("app/n", text, at % 2 === 0))),
    );
    await eventually(() => expect(early.inbox.map(({ text }) => text)).toEqual(texts));
    const late = await login("late");
    await late.client.subscribeAsync("#");
    await eventually(() =>
      expect(late.inbox).toEqual([NO_HANDOVERS, { topic: "app/n", text: "2" }]),
    );
  });
});

describe("presence", () => {
  test("a lost connection shows the board offline", async () => {
    const { login, rows } = await startRig();
    const lamp = await login("lamp", will("driftlock/leave/lamp", "1,77"));
    await lamp.client.subscribeAsync("driftlock/time/lamp");
    await lamp.ask(request());
    expect(await rows()).toMatchObject([{ id: "lamp", online: true }]);
    lamp.client.stream.destroy();
    await eventually(async () => expect(await rows()).toMatchObject([{ online: false }]));
  });

  test("the will of a replaced connection does not", async () => {
    const { login, rows } = await startRig();
    const stale = await login("lamp", will("driftlock/leave/lamp", "1,77"));
    await stale.ask(request());
    await login("lamp");
    await stale.closed;
    expect(await rows()).toMatchObject([{ online: true }]);
  });
});

describe("limits", () => {
  test("a long packet is refused from its header, before and after login", async () => {
    const { openSocket, metrics } = await startRig({ limits: { loginMsMax: 600_000 } });
    const stranger = await openSocket();
    stranger.socket.write(Buffer.from([0x10, 0x80, 0x80, 0x01]));
    const lamp = await openSocket("lamp");
    lamp.socket.write(publishPacket("app", "x".repeat(300_000)).subarray(0, 10));
    await Promise.all([stranger.closed, lamp.closed]);
    expect(await metrics()).toContain('connections_total{cause="packet-too-long"} 2');
  });

  test("a connection that never logs in is closed", async () => {
    const { openSocket } = await startRig({ limits: { loginMsMax: 50 } });
    const { socket, closed } = await openSocket();
    await closed;
    expect(socket.bytesRead).toBe(0);
  });

  test("a stalled subscriber is dropped, and holds up nobody", async () => {
    const { login, openSocket, metrics } = await startRig();
    const { socket } = await openSocket("stalled");
    const subscriptions = [{ topic: "#", qos: 0 as const }];
    socket.write(generate({ cmd: "subscribe", messageId: 1, subscriptions }));
    await once(socket, "data");
    socket.pause();
    const reader = await login("reader");
    await reader.client.subscribeAsync("app/flood");
    const lamp = await login("lamp");
    let sent = 0;
    while (!(await metrics()).includes('cause="not-reading"')) {
      for (let i = 0; i < 200; i++, sent++) lamp.client.publish("app/flood", "x".repeat(2000));
      expect(await lamp.ask(request({ sequence: sent }))).toMatchObject({ sequence: sent });
      await eventually(() => expect(reader.inbox.length).toBe(sent));
    }
  });

  test("retained messages have a total, and clearing one makes room", async () => {
    const { login, metrics } = await startRig({ limits: { retainedBytesMax: 2000 } });
    const lamp = await login("lamp");
    const retain = { retain: true, qos: 1 as const };
    await lamp.client.publishAsync("a", "x".repeat(1000), retain);
    await lamp.client.publishAsync("a", "", retain);
    await lamp.client.publishAsync("b", "x".repeat(1000), retain);
    lamp.client.publish("c", "x".repeat(1000), { retain: true });
    await lamp.closed;
    expect(await metrics()).toContain('{cause="retained-full"} 1');
  });

  test("a port in use is named", async () => {
    const { mqttPort, httpPort } = (await startRig()).gateway;
    await expect(startRig({ port: mqttPort })).rejects.toMatchObject({
      code: "EADDRINUSE",
      message: expect.stringContaining(`MQTT on 127.0.0.1 port ${mqttPort}: the port is in use`),
    });
    await expect(startRig({ httpPort })).rejects.toThrow(`HTTP on 127.0.0.1 port ${httpPort}`);
  });
});
