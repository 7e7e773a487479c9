import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { connectAsync } from "mqtt";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import { CLAIM_LEASE_MS, Claim } from "../../../gateway/outside/claim.js";
import { startEmulatedBoard } from "../../toolchain/flash/emulated-board.js";
import { describeOnConsole, startRealBoard, withModule } from "../../toolchain/flash/real-board.js";
import { runInProcess, spawnCommand } from "../../cli/command.js";
import { eventually, scratchFolder } from "../../support/scratch.js";
import { withoutThreads } from "../stand-ins.js";
import { request } from "../wire-samples.js";
import { acquire, memberOf, submit } from "../../firmware/client/members.js";
import { closed } from "../../firmware/client/site.js";
import { makeCertificate } from "../../support/certificate.js";
import { spawnGateway, startMosquitto, startSteadyMosquitto } from "./rig.js";

beforeEach(withoutThreads);

const SYNCED = { id: "lamp", status: "synced", online: true, auditFailures: 0 };

test("an emulated board that runs the output of build syncs", async () => {
  const { url, folder, dataDir, startGateway } = await startMosquitto();
  const words = `build app.js --board ESP32 --id lamp --broker ${url} --out lamp.js`.split(" ");
  await runInProcess([...words, "--data", dataDir], folder);
  const { rows } = await startGateway();
  const board = await startEmulatedBoard();
  const cable = connect(Number(new URL(board.cable.device).port), "127.0.0.1").resume();
  onTestFinished(() => void cable.destroy());
  cable.write(readFileSync(join(folder, "lamp.js")));
  await eventually(async () => expect(await rows()).toMatchObject([SYNCED]));
});

test("the gateway answers knocks for a broker on its machine", async () => {
  const { url, startGateway } = await startSteadyMosquitto();
  await startGateway();
  const board = createSocket("udp4");
  onTestFinished(() => void board.close());
  board.send("1,knock", Number(new URL(url).port), "127.0.0.1");
  expect(String((await once(board, "message"))[0])).toBe("1");
});

describeOnConsole("the real interpreter on Mosquitto", () => {
  test("a flashed board syncs, and its first ever line is followed", async () => {
    const board = await startRealBoard(withModule());
    const site = await startMosquitto({ device: board.cable.device, runsCommand: true });
    const { folder, dataDir, startGateway } = site;
    const { rows, json } = await startGateway();
    const flashed = await spawnCommand(["flash", "--data", dataDir], folder);
    expect(flashed).toMatchObject({ code: 0, stdout: expect.stringContaining("synced to") });
    expect(await rows()).toMatchObject([SYNCED]);

    const read = () => json("/api/console?id=lamp");
    await eventually(async () => expect((await read()).state).toBe("following"));
    (await site.login("door")).client.publish("app/say", "hello");
    await eventually(async () => expect((await read()).entries).toMatchObject([{ text: "hello" }]));
  });
});

test("under the prefix a board writes only its own topics, and reads no other's", async () => {
  const { url, login } = await startMosquitto({ runsCommand: true });
  await expect(connectAsync(url, { reconnectPeriod: 0 })).rejects.toThrow(/not authorized/i);
  await expect(login("lamp", { password: "wrong" })).rejects.toThrow(/not authorized/i);
  const gateway = await login("driftlock-gateway");
  const will = { topic: "driftlock/leave/door", payload: "will" };
  const lamp = await login("lamp", { will });
  const door = await login("door");
  for (const { client } of [gateway, door]) await client.subscribeAsync("#");

  const own = ["sync", "leave", "event", "member", "verify", "app"];
  const kinds = [...own, "time", "witness", "desk", "status", "groups", "x"];
  const topics = kinds.flatMap((kind) => ["lamp", "door"].map((id) => `driftlock/${kind}/${id}`));
  topics.push(
    "driftlock",
    "driftlock/eras",
    "driftlock/utc",
    "driftlock/gateway",
    "driftlock/sync/lamp/more",
  );
  for (const topic of [...topics, "app/topic"]) lamp.client.publish(topic, "lamp");
  await eventually(() => expect(door.inbox).toEqual(["app/topic lamp"]));
  lamp.client.stream.destroy();
  await once(lamp.client.stream, "close");
  for (const topic of topics) gateway.client.publish(topic, "gateway");
  await eventually(() => expect(gateway.inbox).toContain(`${topics.at(-1)} gateway`));
  await door.client.publishAsync("app/last", "door");
  await eventually(() => expect(door.inbox).toContain("app/last door"));

  const under = (inbox: string[]) => inbox.filter((line) => line.startsWith("driftlock"));
  expect(under(gateway.inbox).filter((line) => !line.endsWith("gateway"))).toEqual(
    own.map((kind) => `driftlock/${kind}/lamp lamp`),
  );
  expect(under(door.inbox)).toEqual(
    [
      "time/door",
      "witness/door",
      "desk/door",
      "status/lamp",
      "status/door",
      "groups/lamp",
      "groups/door",
      "eras",
      "utc",
    ].map((topic) => `driftlock/${topic} gateway`),
  );
});

test("on a shared broker another user gains no topic, and our logins gain none of that user's", async () => {
  const { login } = await startMosquitto({ runsCommand: true, stranger: "topic readwrite own/#" });
  const names = ["stranger", "lamp", "driftlock-gateway"];
  const users = await Promise.all(names.map((name) => login(name)));
  for (const { client } of users) await client.subscribeAsync("#");
  const topics = ["own/a", "app/a", "third/party", "driftlock/desk/lamp", "driftlock/app/lamp"];
  for (const [at, { client }] of users.entries()) {
    for (const topic of topics) await client.publishAsync(topic, names[at], { qos: 1 });
  }
  // Its answer follows all that was sent to each.
  for (const { client } of users) await client.unsubscribeAsync("#");
  expect(users[0].inbox).toEqual(["own/a stranger"]);
  expect(users[1].inbox).toEqual(["app/a lamp", "driftlock/desk/lamp driftlock-gateway"]);
  expect(users[2].inbox.filter((line) => line.endsWith("stranger"))).toEqual([]);
});

test("a client is warned of a topic that the ACL does not grant, though it publishes at once", async () => {
  const { startGateway, startNode, login } = await startMosquitto({ runsCommand: true });
  const warn = vi.spyOn(console, "warn").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const [lamp] = await Promise.all([login("lamp"), startGateway()]);
  await lamp.client.subscribeAsync("driftlock/grants");
  await eventually(() => expect(lamp.inbox).toEqual(['driftlock/grants [1,["app/#"]]']));

  const clock = startNode("door");
  for (const filter of ["+/say", "driftlock/status/#", "doors/#"])
    clock.subscribe(filter, () => {});
  for (const topic of ["app/say", "alarm", "alarm"]) clock.publish(topic, "1", { qos: 1 });
  await closed(clock);
  expect(warn.mock.calls.map(([text]) => /grant (.*), so/.exec(text)?.[1])).toEqual([
    "doors/#",
    "alarm",
  ]);
});

test("time, status, events and groups pass through, and outlive a broker's crash", async () => {
  const site = await startMosquitto();
  const { gateway, get, rows, metrics } = await site.startGateway();
  const watcher = await site.login("door");
  await watcher.client.subscribeAsync([
    "driftlock/status/#",
    "driftlock/groups/#",
    "driftlock/utc",
    "driftlock/eras",
  ]);
  const [lamp, door] = ["lamp", "door"].map((id) =>
    memberOf(site.startNode(id), { leaseMs: 2000 }),
  );
  (await acquire(lamp.group, "pump")).release();
  expect(await submit(lamp.counter, 40)).toBe(40);
  await eventually(() => {
    expect(watcher.inbox.join("\n")).toMatch(/^driftlock\/status\/lamp .*"synced"/m);
    expect(watcher.inbox.join("\n")).toMatch(/^driftlock\/groups\/line1 /m);
    expect(watcher.inbox).toContain("driftlock/eras [1,[]]");
    expect(watcher.inbox.join("\n")).toContain(`driftlock/utc {"format":1,`);
  });
  const [fromMs, bounds, untilMs] = [gateway.nowMs(), lamp.clock.bounds()!, gateway.nowMs()];
  expect(bounds.era).toBe(gateway.era);
  expect(bounds.earliest).toBeLessThanOrEqual(untilMs);
  expect(bounds.latest).toBeGreaterThanOrEqual(fromMs);
  const stamp = { node: "door", lamport: 9e6, vector: { door: 9e6 } };
  await eventually(async () => {
    // What comes while the claim has lapsed is dropped, and a repeat is ignored.
    watcher.client.publish("driftlock/event/door", JSON.stringify([1, stamp, "opened", 0]));
    expect(await (await get("/api/events")).text()).toContain("opened");
  });

  await site.kill();
  await eventually(async () => expect((await get("/healthz")).status).toBe(503));
  expect(await metrics()).toContain("driftlock_healthy 0\n");
  await site.start();
  await eventually(async () => expect((await get("/healthz")).status).toBe(200));
  expect(await submit(door.counter, 2)).toBe(42);
  expect(await rows()).toMatchObject([{ auditFailures: 0 }, { auditFailures: 0 }]);
});

test("retained messages are not acted on, and a live board's will is", async () => {
  const { login, startGateway } = await startSteadyMosquitto();
  const door = await login("door");
  await door.client.subscribeAsync("driftlock/time/door");
  await door.client.publishAsync("driftlock/sync/door", request(), { retain: true, qos: 1 });
  const { rows } = await startGateway();

  const lamp = await login("lamp", { will: { topic: "driftlock/leave/lamp", payload: "1,77" } });
  for (const sequence of [1, 2]) lamp.client.publish("driftlock/sync/lamp", request({ sequence }));
  await eventually(async () => expect(await rows()).toMatchObject([SYNCED]));
  lamp.client.stream.destroy();
  await eventually(async () => expect(await rows()).toMatchObject([{ id: "lamp", online: false }]));
  expect(door.inbox).toEqual([]);
});

test("a board's last request from before the claim held is answered, with the time that it came", async () => {
  const { login, startGateway, clocks } = await startSteadyMosquitto();
  const [lamp, door] = await Promise.all([login("lamp"), login("door")]);
  await lamp.client.subscribeAsync("driftlock/time/lamp");
  await door.client.subscribeAsync("driftlock/time/door");
  const renew = vi.spyOn(Claim.prototype, "renew");
  const isSubscribed = new Promise((resolve) => renew.mockImplementation(resolve));
  const started = startGateway();
  await isSubscribed;
  const sure = { qos: 1 } as const;
  await Promise.all([
    lamp.client.publishAsync("driftlock/sync/lamp", request({ sequence: 1 }), sure),
    lamp.client.publishAsync("driftlock/sync/lamp", request({ sequence: 2 }), sure),
    door.client.publishAsync("driftlock/sync/door", request(), sure),
    door.client.publishAsync("driftlock/leave/door", "1,77,0", sure),
  ]);
  renew.mockRestore();
  await started;
  await eventually(async () => {
    await clocks.run(100);
    expect(lamp.inbox).toHaveLength(1);
  });
  const [, , receivedUs, sentUs, , sequence] = lamp.inbox[0].split(",").map(Number);
  expect(sequence).toBe(2);
  expect(sentUs - receivedUs).toBeGreaterThan(200_000);
  await door.client.unsubscribeAsync("driftlock/time/door");
  expect(door.inbox).toEqual([]);
});

test("a board that floods is held to the request rate, and another is answered", async () => {
  const { login, startGateway } = await startSteadyMosquitto();
  const [lamp, door, { metrics }] = await Promise.all([
    login("lamp"),
    login("door"),
    startGateway(),
  ]);
  await door.client.subscribeAsync("driftlock/time/door");
  await eventually(async () => {
    for (let count = 0; count < 500; count++) lamp.client.publish("driftlock/sync/lamp", request());
    expect(await metrics()).toMatch(/="request-rate"} [1-9]/);
  });
  door.client.publish("driftlock/sync/door", request());
  await eventually(() => expect(door.inbox).toHaveLength(1));
});

test("of gateways that start at once one serves, and its clean stop frees the prefix", async () => {
  const { startGateway } = await startSteadyMosquitto();
  const folders = [scratchFolder(), scratchFolder(), scratchFolder()];
  const starts = await Promise.allSettled(folders.map((folder) => startGateway({}, folder)));
  const winners = starts.flatMap((start) => (start.status === "fulfilled" ? start.value : []));
  expect(winners).toHaveLength(1);
  const [{ gateway, dataDir, get }] = winners;
  await expect(startGateway({}, dataDir)).rejects.toThrow("is served by another gateway");
  await expect(startGateway({ takeOver: true })).rejects.toThrow("is served by another gateway");
  await eventually(async () => expect((await get("/healthz")).status).toBe(200));

  await gateway.close();
  const next = await startGateway();
  expect(next.gateway.era).toBeGreaterThan(gateway.era);
  expect((await next.get("/healthz")).status).toBe(200);
});

test("a start goes on when its first claim comes back too late", async () => {
  const { clocks, startGateway } = await startSteadyMosquitto();
  const renew = vi.spyOn(Claim.prototype, "renew");
  renew.mockImplementationOnce(function (this: Claim, era) {
    renew.mockRestore();
    this.renew(era);
    clocks.stall(1500);
  });
  expect((await (await startGateway()).get("/healthz")).status).toBe(200);
});

test("a killed gateway keeps its prefix from others, but not from itself", async () => {
  const { startGateway } = await startSteadyMosquitto();
  // All that the broker can tell of a kill is that no release comes.
  const release = vi.spyOn(Claim.prototype, "release").mockImplementation(() => {});
  await (await startGateway()).gateway.close();
  release.mockRestore();
  const stranger = startGateway({}, scratchFolder());
  await expect(stranger).rejects.toThrow(/belongs to another gateway.*--take-over/);
  expect((await (await startGateway()).get("/healthz")).status).toBe(200);
});

test("over TLS, a gateway that is taken over while frozen exits 1, and no log has its password", async () => {
  const tlsPort = await lastingPort();
  let ca = "";
  const { dataDir, gatewayLogin, startGateway, login } = await startSteadyMosquitto({
    addSettings(folder) {
      const { certPath, keyPath } = makeCertificate(folder);
      ca = certPath;
      return `listener ${tlsPort} 127.0.0.1\ncertfile ${certPath}\nkeyfile ${keyPath}\n`;
    },
  });
  const url = `mqtts://127.0.0.1:${tlsPort}`;
  await expect(startGateway({ urls: [url] })).rejects.toThrow(/self.signed certificate/);
  await expect(startGateway({ password: "wrong" })).rejects.toThrow(/not authorized/i);

  const { username, password } = gatewayLogin;
  const first = spawnGateway(
    ["--broker", url, "--ca", ca, "--username", username, "--data", scratchFolder()],
    { DRIFTLOCK_MQTT_PASSWORD: password },
  );
  await first.ready();
  first.child.kill("SIGSTOP");
  // Its lease runs on the real clock.
  const [second] = await Promise.all([
    startGateway({ takeOver: true, leaseMs: undefined }, dataDir),
    sleep(CLAIM_LEASE_MS),
  ]);
  first.child.kill("SIGCONT");
  expect(await first.exited).toBe(1);
  expect(first.stdout + first.stderr).not.toContain(password);
  const log = first.stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(log.at(-1).cause).toContain("is served by another gateway");
  expect(second.gateway.era).toBeGreaterThan(log.find(({ era }) => era).era);

  // It serves time at once, but no group while the old gateway's leases may run.
  const lamp = await login("lamp");
  await lamp.client.subscribeAsync("driftlock/time/lamp");
  lamp.client.publish("driftlock/member/lamp", '[2,"g",7,0,1,1000,0,0,0,[],0,0]');
  lamp.client.publish("driftlock/sync/lamp", request());
  await eventually(() => expect(lamp.inbox).toHaveLength(1));
  expect(await second.metrics()).toMatch(/^driftlock_groups 0$/m);
  expect(await second.metrics()).toContain('{cause="malformed-member"} 0');
  expect((await (await second.get("/healthz")).json()).problems).toEqual([
    expect.stringContaining("Groups wait"),
  ]);
});
