import { join } from "node:path";
import { expect, test } from "vitest";
import { findAppTopics } from "../../../toolchain/bench/app-topics.js";
import { loadBench } from "../../../toolchain/bench/load.js";
import { temporaryFolder } from "../../support/espruino.js";

function topicsOf(name: string, source: string, prefix = "driftlock") {
  const folder = temporaryFolder({ [name]: source, "names.js": 'export const DOOR = "doors/a";' });
  const node = { id: "lamp", device: "", app: join(folder, name), config: { room: "hall" } };
  return findAppTopics({ broker: "", prefix, nodes: [node] });
}

test.each([
  ["app.js", 'clock.publish("a/" + pick(), 1); clock.subscribe("b", f);', ["a/#", "b/#"]],
  ["app.js", 'var topic = clock.id + "/state"; clock.publish(topic, 1);', ["lamp/#"]],
  ["app.js", "clock.subscribe(`${clock.config.room}/+/on`, f);", ["hall/#"]],
  ["app.js", 'import { DOOR } from "./names.js"; clock.publish(DOOR, 1);', ["doors/#"]],
  ["app.js", 'clock.subscribe("driftlock/status/+", f); SPI1.send(bytes);', []],
  [
    "app.lua",
    'local t = "a-" .. clock.id\nclock:publish(t.."/b", 1)\n-- x:publish(y)',
    ["a-lamp/#"],
  ],
])("%s with %s", async (name, source, filters) => {
  expect(await topicsOf(name, source)).toEqual(filters);
});

test("a topic that shares levels with the prefix is granted from where they part", async () => {
  const source = 'clock.publish("plant/pump/on", 1); clock.publish("plant", 1);';
  expect(await topicsOf("app.js", source, "plant/north")).toEqual(["plant", "plant/pump/#"]);
});

test.each([
  'clock.publish("room" + number + "/on", 1);',
  'clock.publish(isOn ? "a/b" : "c/d", 1);',
  'clock.subscribe("+/on", f);',
  'var topic = "a/b"; if (x) topic = "c/d"; clock.publish(topic, 1);',
])("where %s hides a first level, it asks and does not guess", async (source) => {
  await expect(topicsOf("app.js", source)).rejects.toThrow(/app\.js: cannot tell.*--topics/);
});

test.each([
  ["first-switch", ["first/#", "switch/#"]],
  ["own-tests", ["race/#"]],
  ["sleeping-sensor", ["readings/#"]],
])("the example %s needs no --topics", async (name, filters) => {
  expect(await findAppTopics(await loadBench(`examples/${name}/bench.yaml`))).toEqual(filters);
});
