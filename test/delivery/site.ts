/** A gateway on either broker, and a link to it that can fail. All are closed when the test ends. */
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { lastingPort } from "../../benchmarks/rig/lasting-port.js";
import { startMosquitto } from "../gateway/outside/rig.js";
import { scratchFolder, startRig } from "../gateway/rig.js";

export const BROKERS = ["the embedded broker", "Mosquitto"];

async function startEmbedded() {
  const [port, dataDir] = [await lastingPort(), scratchFolder()];
  let { gateway } = await startRig({ port, dataDir });
  async function restart() {
    await gateway.close();
    ({ gateway } = await startRig({ port, dataDir }));
  }
  return { port, dataDir, restart };
}

async function startOutside() {
  const folder = scratchFolder();
  // Started by root, Mosquitto writes as its own user.
  chmodSync(folder, 0o777);
  const addSettings = () => `persistence true\npersistence_location ${folder}/\n`;
  const site = await startMosquitto({ addSettings });
  let { gateway } = await site.startGateway();
  async function restart() {
    await gateway.close();
    await site.kill("SIGTERM");
    await site.start();
    ({ gateway } = await site.startGateway());
  }
  return { port: Number(new URL(site.url).port), dataDir: site.dataDir, restart };
}

/** Both know the logins `lamp` and `door`. `restart` stops and starts the broker and the gateway. */
export async function startSiteOn(broker: string) {
  const { port, ...site } = await (broker === "Mosquitto" ? startOutside() : startEmbedded());
  return { ...site, gateway: { mqttPort: port }, link: await startLink(port) };
}

async function startLink(brokerPort: number) {
  const sockets = new Set<Socket>();
  let swallowed: string | undefined;
  let lastWord: string | undefined;
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: "127.0.0.1", port: brokerPort, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("error", () => {}).on("close", () => to.end());
      from.on("data", (chunk) => {
        if (swallowed !== undefined) return void (swallowed += chunk);
        to.write(chunk);
        if (lastWord !== undefined && chunk.includes(lastWord)) swallowed = "";
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  function cut() {
    for (const socket of sockets) socket.destroy();
    sockets.clear();
    swallowed = lastWord = undefined;
  }
  onTestFinished(() => void server.close());
  return {
    url: `mqtt://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** From now, or once `word` has passed, both ends can write and nothing arrives until the cut. */
    swallow(word?: string) {
      lastWord = word;
      if (word === undefined) swallowed = "";
    },
    swallowed: () => swallowed,
    cut,
  };
}
