import type { MqttClient } from "mqtt";
import { expect, onTestFinished, test } from "vitest";
import { connectAsOperator } from "../../cli/operator.js";
import { issueCredentials } from "../../gateway/data-folder/credentials.js";
import { startMosquitto } from "../gateway/outside/rig.js";
import { eventually, scratchFolder, startRig } from "../gateway/rig.js";

const BROKERS = {
  async embedded() {
    const { gateway, dataDir, login } = await startRig();
    return { url: `mqtt://127.0.0.1:${gateway.mqttPort}`, dataDir, login };
  },
  Mosquitto: () => startMosquitto(),
};

async function hearAll(client: MqttClient) {
  const heard: string[] = [];
  client.on("message", (topic, payload) => {
    if (/desk|app/.test(topic)) heard.push(`${topic} ${payload}`);
  });
  await client.subscribeAsync("driftlock/#");
  return heard;
}

test.each(Object.entries(BROKERS))(
  "on the %s broker only the operator writes to a board's desk and reads its app",
  async (_name, start) => {
    const { url, dataDir, login } = await start();
    const operator = await connectAsOperator({ broker: url, prefix: "driftlock", data: dataDir });
    onTestFinished(() => void operator.end(true));
    const [lamp, door] = [(await login("lamp")).client, (await login("door")).client];
    const heard = await Promise.all([operator, lamp, door].map(hearAll));

    for (const topic of ["desk/lamp", "desk/door", "app/lamp"]) {
      const { client } = await login("door", { clientId: "other" });
      // One broker closes the connection, and the other acknowledges.
      await new Promise((done) => {
        client.once("close", () => done(0));
        client.publish(`driftlock/${topic}`, "not allowed", { qos: 1 }, done);
      });
    }
    await lamp.publishAsync("driftlock/app/lamp", "line", { qos: 1 });
    await operator.publishAsync("driftlock/desk/lamp", "one", { qos: 1 });
    await operator.publishAsync("driftlock/desk/door", "two", { qos: 1 });
    await eventually(() =>
      expect(heard).toEqual([
        ["driftlock/app/lamp line"],
        ["driftlock/desk/lamp one"],
        ["driftlock/desk/door two"],
      ]),
    );
  },
);

test("the operator's login is never issued, and each failure to connect names its cause", async () => {
  const { url, dataDir } = await BROKERS.embedded();
  const site = { broker: url, prefix: "driftlock", data: dataDir };
  expect(() => issueCredentials(dataDir, "operator@driftlock")).toThrow("is not 1 to 32");
  const data = scratchFolder();
  await expect(connectAsOperator({ ...site, data })).rejects.toThrow("no gateway's data folder");
  issueCredentials(data, "lamp");
  await expect(connectAsOperator({ ...site, data })).rejects.toThrow("refused the operator's");
  await expect(connectAsOperator({ ...site, prefix: "other" })).rejects.toThrow("the prefix");
});
