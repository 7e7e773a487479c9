/** A real gateway on loopback, and clients for it. All are closed when the test ends. */
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { connectAsync, type IClientOptions } from "mqtt";
import { generate } from "mqtt-packet";
import { onTestFinished } from "vitest";
import { issueCredentials } from "../../gateway/data-folder/credentials.js";
import { type Gateway, type GatewayOptions, startGateway } from "../../gateway/gateway.js";
import { scratchFolder } from "../support/scratch.js";

export { eventually, scratchFolder } from "../support/scratch.js";

export const LOOPBACK = {
  prefix: "driftlock",
  host: "127.0.0.1",
  port: 0,
  httpHost: "127.0.0.1",
  httpPort: 0,
};

export async function startRig(overrides: Partial<GatewayOptions> = {}) {
  const dataDir = overrides.dataDir ?? scratchFolder();
  const webRoot = join(dataDir, "web");
  mkdirSync(webRoot, { recursive: true });
  writeFileSync(join(webRoot, "index.html"), "<h1>page</h1>");
  const gateway = await startGateway({ ...LOOPBACK, dataDir, webRoot, ...overrides });
  onTestFinished(() => gateway.close());
  return { gateway, ...clientsOf(gateway, dataDir) };
}

export function clientsOf(gateway: Pick<Gateway, "mqttPort" | "dashboardUrl">, dataDir: string) {
  async function login(name: string, options: IClientOptions = {}) {
    const client = await connectAsync(`mqtt://127.0.0.1:${gateway.mqttPort}`, {
      ...issueCredentials(dataDir, name),
      clientId: name,
      reconnectPeriod: 0,
      ...options,
    });
    onTestFinished(() => void client.end(true));
    // A reset is one way of being closed.
    client.on("error", () => {});
    const inbox: { topic: string; text: string }[] = [];
    client.on("message", (topic, payload) => {
      // It comes by the clock, whatever a test does.
      if (!topic.endsWith("/utc")) inbox.push({ topic, text: String(payload) });
    });
    const closed = new Promise<void>((resolve) => client.once("close", () => resolve()));

    /** Sends a time request, and gives the reply's fields. */
    async function ask(payload: string) {
      const reply = new Promise<number[]>((resolve) => {
        client.on("message", function take(topic, text) {
          if (topic !== `driftlock/time/${name}`) return;
          client.off("message", take);
          resolve(String(text).split(",").map(Number));
        });
      });
      client.publish(`driftlock/sync/${name}`, payload);
      const [, era, receivedUs, sentUs, boot, sequence] = await reply;
      return { era, receivedUs, sentUs, boot, sequence };
    }
    return { client, inbox, closed, ask };
  }

  /** A bare socket, logged in if it is given a name. */
  async function openSocket(name?: string) {
    const socket = connect({ host: "127.0.0.1", port: gateway.mqttPort, noDelay: true });
    onTestFinished(() => void socket.destroy());
    // A reset is one way of being closed.
    socket.on("error", () => {});
    const closed = new Promise((resolve) => socket.resume().once("close", resolve));
    await once(socket, "connect");
    if (name !== undefined) {
      const { username, password } = issueCredentials(dataDir, name);
      socket.write(
        generate({ cmd: "connect", clientId: name, username, password: Buffer.from(password) }),
      );
      await once(socket, "data");
    }
    return { socket, closed };
  }

  const get = (path: string) => fetch(new URL(path, gateway.dashboardUrl));
  const json = async (path: string) => (await get(path)).json();
  const rows = () => json("/api/nodes");
  const metrics = async () => (await get("/metrics")).text();
  return { dataDir, login, openSocket, get, json, rows, metrics };
}
