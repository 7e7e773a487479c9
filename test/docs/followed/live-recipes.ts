/** The recipes that need a real gateway. Their boards are emulated, in real time. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { connect, type IClientOptions } from "mqtt";
import { expect, onTestFinished } from "vitest";
import { parse } from "yaml";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import { runInProcess } from "../../cli/command.js";
import { startRig } from "../../gateway/rig.js";
import { eventually } from "../../support/scratch.js";
import { saying, startBench } from "../../toolchain/update/rig.js";
import { type Reader, testPage } from "../reader.js";

/** The gateway that a page takes for granted. */
async function startGateway({ dataDir, port, httpPort }: Reader) {
  return (await startRig({ dataDir, port, httpPort })).gateway;
}

async function listenTo(port: number, topics: string[], options: IClientOptions) {
  const client = connect(`mqtt://127.0.0.1:${port}`, { reconnectPeriod: 0, ...options });
  onTestFinished(() => void client.end(true));
  const inbox: { topic: string; text: string }[] = [];
  client.on("error", () => {});
  client.on("message", (topic, payload) => inbox.push({ topic, text: String(payload) }));
  await new Promise((resolve, reject) => client.once("connect", resolve).once("error", reject));
  await client.subscribeAsync(topics, { qos: 1 });
  return { client, inbox };
}

const loginIn = (printed: string) => ({
  username: /username: (\S+)/.exec(printed)![1],
  password: /password: (\S+)/.exec(printed)![1],
});

testPage("recipes/update-a-bench", "a good app stays, and a bad one stops", async (reader) => {
  const gateway = await startGateway(reader);
  const bench = await startBench({ lamp1: saying("v1"), lamp2: saying("v1") }, { site: reader });
  const more = ["--trial", "1s"];
  await reader.type({ more });
  await reader.type({ more, code: 1 });

  await gateway.close();
  const startCount = bench.said("lamp1").length;
  bench.faults.strike("lamp1", "reboot");
  await startGateway(reader);
  await eventually(() => expect(bench.said("lamp1").slice(startCount)).toContain("v2"));
  await reader.untilSynced(2);

  await reader.type();
  await eventually(() => expect(bench.said("lamp2").at(-1)).toBe("v1 undefined"));
});

testPage("recipes/raspberry-pi-gateway", "a site outlives its Pi's card", async (reader) => {
  const unit = readFileSync("deploy/driftlock.service", "utf8");
  const setting = (text: string, key: string) => new RegExp(`^${key}=(.*)`, "m").exec(text)![1];
  const command = setting(unit, "ExecStart")
    .replace("/usr/bin/env ", "")
    .replace(/\$\{STATE_DIRECTORY\}/, `/var/lib/${setting(unit, "StateDirectory")}`)
    .replace("$DRIFTLOCK_OPTIONS", setting(reader.file("environment"), "DRIFTLOCK_OPTIONS"));
  const service = await reader.start({ command, shown: "… SNTP: port 123 … Dashboard: …" });
  const bench = await startBench({ lamp: saying("v1") }, { site: reader });
  const login = loginIn((await reader.type()).stdout);
  const { client } = await listenTo(reader.port, ["mode"], login);
  await client.publishAsync("mode", "eco", { qos: 1, retain: true });
  await reader.type();

  await service.stop("SIGKILL");
  rmSync(reader.dataDir, { recursive: true });
  const restore = ["restore", "site.backup", "--data", reader.dataDir];
  expect(await runInProcess(restore, reader.folder)).toMatchObject({ code: 0 });
  await service.again();
  bench.faults.strike("lamp", "reboot");
  await reader.untilSynced(1);
  const { inbox } = await listenTo(reader.port, ["mode"], login);
  await eventually(() => expect(inbox).toEqual([{ topic: "mode", text: "eco" }]));
});

testPage(
  "recipes/time-for-other-devices",
  "chrony gets the time after a restart",
  async (reader) => {
    const gateway = await reader.start();
    async function expectRightTime(ask: () => Promise<{ stderr: string }>) {
      const fromMs = performance.now();
      const offsetS = Number(/wrong by (\S+) seconds/.exec((await ask()).stderr)?.[1]);
      // A measurement is good to half its round trip.
      expect(Math.abs(offsetS) * 1000).toBeLessThan((performance.now() - fromMs) / 2);
    }
    // Its own user exists only where the whole package is installed.
    const asked = reader.type({ more: ["-u", userInfo().username] });
    await expectRightTime(() => asked);
    await gateway.stop("SIGKILL");
    await gateway.again();
    await expectRightTime((await asked).again);
  },
);

/** As the add-on runs it: a listener of its own, and the user's file. */
async function startMosquitto(folder: string, bridge: string) {
  const port = await lastingPort();
  const path = join(folder, "mosquitto.conf");
  writeFileSync(path, `listener ${port} 127.0.0.1\nallow_anonymous true\n${bridge}`);
  const broker = spawn("/usr/sbin/mosquitto", ["-c", path]);
  const closed = once(broker, "close");
  onTestFinished(async () => {
    broker.kill("SIGKILL");
    await closed;
  });
  let output = "";
  broker.stderr.on("data", (text) => (output += text));
  await eventually(() => expect(output).toContain(" running"));
  return port;
}

testPage("recipes/node-red-and-home-assistant", "readings and commands arrive", async (reader) => {
  const gateway = await startGateway(reader);
  const bench = await startBench({ tank: reader.file("app.js") }, { site: reader });
  const login = loginIn((await reader.type()).stdout);
  const valve = () => bench.printed.filter((line) => line.startsWith("tank: valve"));

  const { mqtt } = parse(reader.file("configuration.yaml"));
  const [{ state_topic: levelTopic }] = mqtt.sensor;
  const [{ command_topic: valveTopic, qos, retain }] = mqtt.switch;
  const asHomeAssistant = { protocolVersion: 5 } as const;
  await expect(
    listenTo(reader.port, [levelTopic], { ...login, ...asHomeAssistant }),
  ).rejects.toThrow(/protocol version/i);
  const bridge = reader.file("driftlock.conf").replace("PASSWORD", login.password);
  const homePort = await startMosquitto(reader.folder, bridge);
  const home = await listenTo(homePort, [levelTopic], asHomeAssistant);

  const flow: Record<string, string>[] = JSON.parse(
    readFileSync("examples/shared-pump/node-red.json", "utf8"),
  );
  const flowTopics = flow.flatMap(({ topic }) => topic ?? []);
  const protocolVersion = Number(
    flow.find(({ type }) => type === "mqtt-broker")!.protocolVersion,
  ) as 4;
  const asNodeRed = { ...login, protocolVersion, clientId: "node-red", clean: false };
  const nodeRed = await listenTo(reader.port, [...flowTopics, levelTopic], asNodeRed);
  await nodeRed.client.endAsync();
  // The retained reading may be one that Node-RED has had. The one after it is not.
  const onlooker = await listenTo(reader.port, [levelTopic], login);
  await new Promise((resolve) =>
    onlooker.client.on("message", (_topic, _text, { retain }) => retain || resolve(undefined)),
  );
  await eventually(() => expect(home.inbox).toContainEqual({ topic: levelTopic, text: "0" }));

  // The switch is turned on while the gateway is down.
  await gateway.close();
  await home.client.publishAsync(valveTopic, "ON", { qos, retain });
  await startGateway(reader);
  const back = await listenTo(reader.port, flowTopics, asNodeRed);
  // What has waited comes before the answer to a subscription.
  expect(back.inbox).toContainEqual({ topic: levelTopic, text: "0" });
  await eventually(() => expect(valve().at(-1)).toBe("tank: valve ON"));
  const commandCount = valve().length;
  bench.faults.strike("tank", "reboot");
  await eventually(() => expect(valve().slice(commandCount)).toContain("tank: valve ON"));
  await eventually(() =>
    expect(back.inbox.map(({ topic }) => topic)).toContain("driftlock/status/tank"),
  );
});
