import { join } from "node:path";
import { GRANTS_NAME } from "../gateway/data-folder/names.js";
import { findGrants } from "../gateway/outside/grants.js";
import { reachesPrefix } from "../gateway/outside/mosquitto.js";
import { InputError } from "../input/input-error.js";
import type { Bench } from "../toolchain/bench/types.js";

/** Throws if an app uses topics of which the last ACL for this broker grants none. */
export async function checkGrants(data: string, bench: Bench): Promise<void> {
  const granted = findGrants(data, bench);
  if (granted === undefined || granted.includes("#")) return;
  const { findAppTopics } = await import("../toolchain/bench/app-topics.js");
  const used = await findAppTopics(bench, (doubt) =>
    console.error(
      `warning: ${doubt} Mosquitto drops all but ${granted.join(", ") || "the protocol's"}.`,
    ),
  );
  const missing = used.filter(
    (filter) => !granted.some((each) => reachesPrefix(each, filter.replace(/\/#$/, ""))),
  );
  if (missing.length === 0) return;
  throw new InputError(
    `Mosquitto's ACL does not grant ${missing.join(", ")}, so those messages would be lost. Run credentials --mosquitto again, and install its files. If the broker no longer uses them, delete ${join(data, GRANTS_NAME)}.`,
  );
}
