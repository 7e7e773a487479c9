/** Mosquitto drops a message that its ACL does not grant, and tells nobody. So the desk remembers the grants. */
import { join } from "node:path";
import { z } from "zod";
import { GRANTS_NAME } from "../gateway/data-folder/names.js";
import { readStored, replaceStored } from "../gateway/data-folder/stored-file.js";
import { reachesPrefix } from "../gateway/outside/mosquitto.js";
import { InputError } from "../input/input-error.js";
import type { Bench } from "../toolchain/bench/types.js";

const GRANTS_FILE = z.object({ sites: z.record(z.string(), z.array(z.string())) });

export function keepGrants(data: string, bench: Bench, filters: string[] | "any"): Promise<void> {
  const sites = { ...sitesIn(data), [siteOf(bench)]: filters === "any" ? ["#"] : filters };
  return replaceStored(join(data, GRANTS_NAME), { sites });
}

/** Throws if an app uses topics of which the last ACL for this broker grants none. */
export async function checkGrants(data: string, bench: Bench): Promise<void> {
  const granted = sitesIn(data)[siteOf(bench)];
  if (granted === undefined) return;
  const { findAppTopics } = await import("../toolchain/bench/app-topics.js");
  const used = await findAppTopics(bench, { skipsUnknown: true });
  const missing = used.filter(
    (filter) => !granted.some((each) => reachesPrefix(each, filter.replace(/\/#$/, ""))),
  );
  if (missing.length === 0) return;
  throw new InputError(
    `Mosquitto's ACL does not grant ${missing.join(", ")}, so those messages would be lost. Run credentials --mosquitto again, and install its files. If the broker no longer uses them, delete ${join(data, GRANTS_NAME)}.`,
  );
}

function sitesIn(data: string): Record<string, string[]> {
  return readStored(join(data, GRANTS_NAME), GRANTS_FILE)?.sites ?? {};
}

function siteOf({ broker, prefix }: Bench): string {
  return `${broker} ${prefix}`;
}
