import { once } from "node:events";
import { connect } from "node:net";
import type { IClientOptions } from "mqtt";
import { generate } from "mqtt-packet";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { eventually, startRig } from "../rig.js";
import { withoutThreads } from "../stand-ins.js";
import { request } from "../wire-samples.js";
import { makeCertificate } from "../../support/certificate.js";

beforeEach(withoutThreads);

const webSocket = { port: 0, origins: ["https://panel.example"] };

async function startWith(protocol: "mqtts" | "ws" | "wss", limits = {}) {
  const { cert, key } = makeCertificate();
  const tls = protocol === "ws" ? undefined : { port: 0, cert, key };
  const rig = await startRig({ listeners: { tls, webSocket }, limits });
  const port = rig.gateway.listenerPorts[protocol === "mqtts" ? "tls" : "webSocket"]!;
  const login = (name: string, options?: IClientOptions) =>
    rig.login(name, { protocol, port, ca: cert, ...options });
  return { ...rig, port, login, plainLogin: rig.login };
}

test.each(["mqtts", "ws", "wss"] as const)(
  "%s has TCP's stamps, rules and limits",
  async (protocol) => {
    const { gateway, login, plainLogin, metrics } = await startWith(protocol);
    const lamp = await login("lamp");
    const fromUs = gateway.nowMs() * 1000;
    const { receivedUs, sentUs } = await lamp.ask(request());
    expect(receivedUs).toBeGreaterThanOrEqual(fromUs);
    expect(sentUs).toBeLessThanOrEqual(gateway.nowMs() * 1000);
    await expect(login("door", { password: "wrong" })).rejects.toThrow(/not authorized/i);
    lamp.client.publish("driftlock/time/door", "forged");
    await lamp.closed;

    const long = await login("long");
    long.client.publish("app", Buffer.alloc(300_000));
    await long.closed;

    const [slow, talker] = [await login("slow", { keepalive: 0 }), await plainLogin("talker")];
    await slow.client.subscribeAsync("app");
    slow.client.stream.unpipe().pause();
    await eventually(async () => {
      for (let count = 0; count < 5; count++) {
        await talker.client.publishAsync("app", Buffer.alloc(200_000), { qos: 1 });
      }
      expect(await metrics()).toContain('{cause="not-reading"} 1');
    });
    expect(await metrics()).toContain('{cause="forbidden-topic"} 1');
    expect(await metrics()).toContain('{cause="packet-too-long"} 1');
  },
);

test.each(["mqtts", "ws"] as const)(
  "%s closes a socket that never shakes hands",
  async (protocol) => {
    const open = async (port: number) => {
      const socket = connect(port, "127.0.0.1").on("error", () => {});
      onTestFinished(() => void socket.destroy());
      await once(socket.resume(), "connect");
      return { closed: new Promise((resolve) => socket.once("close", () => resolve("closed"))) };
    };
    const timed = await open((await startWith(protocol, { loginMsMax: 50 })).port);
    expect(await timed.closed).toBe("closed");

    const { gateway, port, login } = await startWith(protocol, { loginMsMax: 600_000 });
    const [waiting, lamp] = [await open(port), await login("lamp")];
    await gateway.close();
    await lamp.closed;
    expect(await waiting.closed).toBe("closed");
  },
);

test("a page must be on loopback or listed, whatever its Host header says", async () => {
  const { login, port } = await startWith("ws");
  const from = (origin: string) =>
    login("page", { wsOptions: { origin, headers: { host: "other.example" } } });
  await from("https://panel.example");
  await from("http://localhost:5173");
  for (const origin of ["http://other.example", "http://panel.example", "null"]) {
    const refused = new WebSocket(`ws://127.0.0.1:${port}`, "mqtt", {
      origin,
      headers: { host: "other.example" },
    });
    expect(String(await once(refused, "error"))).toContain("403");
  }
});

test("a stranger's unfinished WebSocket message is cut off near the login's limit", async () => {
  const { port, metrics } = await startWith("ws", { loginMsMax: 600_000 });
  const stranger = new WebSocket(`ws://127.0.0.1:${port}`, "mqtt").on("error", () => {});
  await once(stranger, "open");
  stranger.send(generate({ cmd: "connect", clientId: "x".repeat(20_000) }), { fin: false });
  await once(stranger, "close");
  expect(await metrics()).toContain('{cause="packet-too-long"} 1');
});
