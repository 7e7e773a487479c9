/** Mosquitto drops a message that its ACL does not grant, and tells nobody. So the data folder remembers the grants. */
import { join } from "node:path";
import { z } from "zod";
import { GRANTS_NAME } from "../data-folder/names.js";
import { readStored, replaceStored } from "../data-folder/stored-file.js";

const GRANTS_FILE = z.object({ sites: z.record(z.string(), z.array(z.string())) });

interface Place {
  broker: string;
  prefix: string;
}

export function keepGrants(data: string, place: Place, filters: string[] | "any"): Promise<void> {
  const sites = { ...sitesIn(data), [siteOf(place)]: filters === "any" ? ["#"] : filters };
  return replaceStored(join(data, GRANTS_NAME), { sites });
}

export function findGrants(data: string, place: Place): string[] | undefined {
  return sitesIn(data)[siteOf(place)];
}

/** What the gateway tells clients, or "" if it knows of no ACL. It may know the broker by another name. */
export function formatGrants(data: string, prefix: string): string {
  const lists = Object.entries(sitesIn(data)).filter(([site]) => site.endsWith(` ${prefix}`));
  return lists.length === 0 ? "" : JSON.stringify([1, lists.flatMap(([, filters]) => filters)]);
}

function sitesIn(data: string): Record<string, string[]> {
  return readStored(join(data, GRANTS_NAME), GRANTS_FILE)?.sites ?? {};
}

function siteOf({ broker, prefix }: Place): string {
  return `${broker} ${prefix}`;
}
