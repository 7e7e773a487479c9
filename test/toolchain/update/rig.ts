/** Emulated boards in real time, installed as `flash` leaves them, and the command beside them. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { issueCredentials, issueUpdateKey } from "../../../gateway/data-folder/credentials.js";
import { startLiveFleet } from "../../../sim/live/live-fleet.js";
import { resolveScenario } from "../../../sim/scenario/resolve.js";
import { runInProcess, startNode, CLI } from "../../cli/command.js";
import { clientsOf, startRig } from "../../gateway/rig.js";
import { request } from "../../gateway/wire-samples.js";
import { eventually, scratchFolder } from "../../support/scratch.js";

const CONNECT = 'var clock = require("driftlock").connect();';
export const saying = (word: string) => `${CONNECT}\nconsole.log("${word}", clock.config.n);`;
export const sleeping = (word: string) =>
  `${saying(word)}\nclock.on("sync", function () { clock.close({ sleepMs: 1500 }, function () { ESP32.deepSleep(1500000); }); });`;

interface Site {
  dataDir: string;
  port: number;
  rows(): Promise<{ id: string; condition: string }[]>;
}

/** `apps` has each board's first script. A board in `keys` has that key, or with null no updater. */
export async function startBench(
  apps: Record<string, string>,
  { keys = {}, site }: { keys?: Record<string, string | null>; site?: Site } = {},
) {
  const folder = scratchFolder();
  const { dataDir, port, rows } = site ?? (await startEmbedded());
  const write = (name: string, text: string) => writeFileSync(join(folder, name), text);
  const nodes = Object.entries(apps).map(([id, text]) => {
    write(`${id}.js`, text);
    const board = text.includes("ESP32") ? "ESP32" : "ESP8266_4MB";
    return { id, app: join(folder, `${id}.js`), board, link: "ideal" };
  });
  const printed: string[] = [];
  const fleet = startLiveFleet(await resolveScenario({ duration: "1h", seed: 1, nodes }), {
    broker: { host: "127.0.0.1", port },
    prefix: "driftlock",
    loginFor: (id) => issueCredentials(dataDir, id),
    updatesFor: (id) =>
      keys[id] === null ? undefined : { key: keys[id] ?? issueUpdateKey(dataDir, id), counter: 1 },
    referenceMs: Date.now,
    onTruth() {},
    onLog: (id, text) => printed.push(`${id}: ${text}`),
  });
  onTestFinished(() => fleet.stop());
  await eventually(async () => expect(await rows()).toHaveLength(nodes.length));

  const { login } = clientsOf({ mqttPort: port, dashboardUrl: "" }, dataDir);
  const broker = `mqtt://127.0.0.1:${port}`;
  const wordsOf = (line: string) => [
    ...["update", "--data", dataDir, "--trial", "1s", ...line.split(" ")],
    ...(line.includes("--id") ? ["--broker", broker] : []),
  ];
  return {
    conditionOf: async (id: string) => (await rows()).find((row) => row.id === id)?.condition,
    /** It asks for the time, and hears no desk. */
    async startReleasedBoard(id: string) {
      const { client, ask } = await login(id);
      await client.subscribeAsync(`driftlock/time/${id}`);
      // On an outside broker, one request alone may be an old one.
      for (const sequence of [1, 2]) await ask(request({ sequence }));
    },
    /** A later subscription's answer comes after all that the first one brings. */
    async retainedFor(id: string) {
      const { client, inbox } = await login(id, { clientId: "look" });
      await client.subscribeAsync(`driftlock/desk/${id}`);
      await client.subscribeAsync("later");
      return inbox;
    },
    write,
    faults: fleet.faults,
    printed,
    /** The lines that its apps have printed. */
    said: (id: string) =>
      printed.flatMap((line) => new RegExp(`^${id}: (v\\d.*)`).exec(line)?.[1] ?? []),
    writeBench: (listed: object[], rest = {}) =>
      write("bench.yaml", JSON.stringify({ broker, nodes: listed, ...rest })),
    update: (line: string, env = {}) => runInProcess(wordsOf(line), folder, env),
    spawnUpdate: (line: string) => startNode([CLI, ...wordsOf(line)], folder),
  };
}

async function startEmbedded(): Promise<Site> {
  const dataDir = scratchFolder();
  const { gateway, rows } = await startRig({ dataDir });
  return { dataDir, port: gateway.mqttPort, rows };
}
