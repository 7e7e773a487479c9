import { expect, test } from "vitest";
import { runInProcess } from "./command.js";
import { temporaryFolder } from "../support/espruino.js";

const bench = (fields: object) =>
  JSON.stringify({
    broker: "mqtt://hub.example",
    nodes: [{ id: "lamp", device: "/dev/x" }],
    ...fields,
  });

function run(line: string) {
  const folder = temporaryFolder({
    "site.yaml": bench({ prefix: "plant/a" }),
    "shared.yaml": bench({ username: "all" }),
    "empty.pem": "",
  });
  return runInProcess([...line.split(" "), "--data", "data"], folder);
}

test("credentials --mosquitto prints three files under their paths, with no plain password", async () => {
  const { code, stdout } = await run("credentials --mosquitto site.yaml");
  expect(code).toBe(0);
  expect(stdout.match(/(?<=^# File: ).*/gm)).toEqual(
    ["conf", "passwords", "acl"].map((ending) => `/etc/mosquitto/conf.d/driftlock.${ending}`),
  );
  for (const line of [
    "listener 1883",
    "set_tcp_nodelay true",
    "topic readwrite plant/a-mutex/#",
    "topic write plant/a/sync/lamp",
  ]) {
    expect(stdout.split("\n")).toContain(line);
  }
  expect(stdout.match(/^[\w-]+:\$7\$101\$/gm)).toHaveLength(2);
  expect(stdout).not.toMatch(/[0-9a-f]{32}/);
});

test.each([
  ["", []],
  [
    " --topics plant/b/#,+/b --topics alarm",
    ["plant/b/#", "+/b", "alarm"].map((each) => `topic readwrite ${each}`),
  ],
  [" --unshared", ["pattern readwrite #"]],
])(
  "credentials --mosquitto%s grants only what was asked for beyond the prefix",
  async (flags, rules) => {
    const { stdout } = await run(`credentials --mosquitto site.yaml${flags}`);
    expect(stdout.match(/^\w+ (read|write)+ (?!plant\/a(-mutex)?\/).*/gm) ?? []).toEqual(rules);
  },
);

const LOCAL = "gateway --host 127.0.0.1 --port 0 --http 0";

test.each([
  ["credentials", "Give one name"],
  ["credentials --mosquitto shared.yaml", "could speak for each other"],
  ["credentials --mosquitto site.yaml --topics +/a/status/+", "would open plant/a/"],
  ["credentials --mosquitto site.yaml --topics plant/#", "would open plant/a/"],
  ["credentials --mosquitto site.yaml --topics a\nuser", "MQTT filters"],
  ["credentials lamp --unshared", "goes with --mosquitto"],
  ["gateway --broker mqtt://me:hunter2@127.0.0.1:1", "DRIFTLOCK_MQTT_PASSWORD"],
  ["gateway --broker mqtt://127.0.0.1:1/?password=hunter2", "not a broker's address"],
  ["build a.js --broker mqtt://127.0.0.1:1/?password=hunter2", "not a broker's address"],
  ["gateway --broker mqtt://127.0.0.1:1 --broker mqtt://me:hunter2@127.0.0.1:2", "--username"],
  ["gateway --broker mqtt://127.0.0.1:1 --broker mqtt://127.0.0.1:1/", "twice"],
  ["gateway --broker mqtts://127.0.0.1:1 --broker mqtt://127.0.0.1:2", "mixes"],
  ["gateway --broker mqtt://127.0.0.1:1,mqtt://127.0.0.1:2", "its own --broker"],
  ["gateway --broker mqtt://127.0.0.1:1 --broker=", "not a broker's address"],
  ["gateway --broker mqtt://127.0.0.1:1 --port 5", "cannot be used with"],
  [`${LOCAL} --sntp ntp`, "port"],
  ["gateway --broker mqtt://127.0.0.1:1 --ca empty.pem", "not encrypted"],
  ["gateway --broker mqtts://127.0.0.1:1 --ca empty.pem", "not a PEM certificate"],
  [`${LOCAL} --tls-port 0 --tls-cert empty.pem --tls-key empty.pem`, "not a PEM certificate"],
  [`${LOCAL} --ws-port 0 --ws-origin panel.example`, "An origin is"],
  ["status --url http://127.0.0.1:1/?token=hunter2", "DRIFTLOCK_HTTP_TOKEN"],
])("%s exits 2 with the cause", async (line, cause) => {
  const { code, stderr } = await run(line);
  expect(stderr).toContain(cause);
  expect(stderr).not.toContain("hunter2");
  expect(code).toBe(2);
});
