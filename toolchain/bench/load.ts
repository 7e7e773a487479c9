import { isAbsolute, join } from "node:path";
import { parseBoardBrokerUrl } from "../../input/broker-url.js";
import { describeUnknown } from "../../input/fields.js";
import { blameOn, refuse } from "../../input/problem.js";
import { validate } from "../../input/validate.js";
import { loadYamlFile } from "../../input/yaml-file.js";
import { boardZone } from "../install/zone.js";
import { parseDevice } from "./device.js";
import { benchSchema } from "./schema.js";
import type { Bench, BenchNode } from "./types.js";

/** Opens no device and no app. Each error names the file, the line and the key. */
export function loadBench(path: string, { needsDevices = true } = {}): Promise<Bench> {
  return loadYamlFile(path, (written, baseDir) => resolveBench(written, baseDir, needsDevices));
}

async function resolveBench(
  written: unknown,
  baseDir: string,
  needsDevices: boolean,
): Promise<Bench> {
  const parsed = validate(benchSchema, written);
  const locate = (path?: string): string | undefined =>
    path === undefined || isAbsolute(path) ? path : join(baseDir, path);
  const ids = parsed.nodes.map(({ id }) => id);
  const nodes: BenchNode[] = [];
  for (const [index, entry] of parsed.nodes.entries()) {
    const { device: given = "" } = entry;
    if (needsDevices && !given) refuse(["nodes", index, "device"], "This key is required");
    const device = given && (await blameOn(["nodes", index, "device"], () => parseDevice(given)));
    const node = {
      ...entry,
      device,
      app: locate(entry.app),
      network: locate(entry.network),
      luacCross: locate(entry.luacCross),
    };
    // One cable may have served each board in turn.
    for (const key of needsDevices ? (["id", "device"] as const) : (["id"] as const)) {
      const first = nodes.findIndex((other) => other[key] === node[key]);
      if (first >= 0)
        refuse(["nodes", index, key], `nodes[${first}] has the ${key} "${node[key]}" too`);
    }
    const stranger = node.neighbours?.find((id) => !ids.includes(id));
    if (stranger) refuse(["nodes", index, "neighbours"], describeUnknown("board", stranger, ids));
    nodes.push(node);
  }
  const { prefix, username, wifi, interval, timezone, sync, peer } = parsed;
  return {
    broker: await blameOn(["broker"], () => parseBoardBrokerUrl(parsed.broker)),
    prefix,
    username,
    wifi,
    intervalMs: interval,
    zone: timezone && (await blameOn(["timezone"], () => boardZone(timezone, Date.now()))),
    sync,
    peer: peer && { minDelayMs: peer.minDelay, jumpMaxMs: peer.jumpMax },
    nodes,
  };
}
