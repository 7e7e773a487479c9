import { onTestFinished } from "vitest";
import type { Site } from "../../../benchmarks/rig/site.js";
import {
  attach,
  type Clock,
  connect,
  type Grant,
  type Group,
  type GroupOptions,
  join,
  type Replica,
} from "../../../firmware/client/node.js";
import { issueCredentials } from "../../../gateway/data-folder/credentials.js";
import { scratchFolder } from "../../gateway/rig.js";
import { closed } from "./site.js";

/** Joins line1, and keeps its counter. */
export function memberOf(clock: Clock, options?: GroupOptions) {
  const group = join(attach(clock), "line1", options);
  const counter = group.replicate("counter", 0, (total, amount: number) => total + amount);
  return { clock, group, counter };
}

export const acquire = (group: Group, name: string) =>
  new Promise<Grant>((resolve, onFail) => group.lock(name, resolve, { onFail }));

export const submit = <State, Command>(replica: Replica<State, Command>, command: Command) =>
  new Promise<State>((resolve, reject) =>
    replica.submit(command, (error, state) => (error ? reject(error) : resolve(state!))),
  );

/** For a gateway in a process of its own. */
export const settingsFor = (site: Site, id: string) => ({
  id,
  broker: `mqtt://127.0.0.1:${site["mqttPort"]}`,
  dataDir: scratchFolder(),
  ...issueCredentials(site["dataDir"], id),
});

export function startMember(site: Site, id: string, options?: GroupOptions) {
  const clock = connect(settingsFor(site, id));
  onTestFinished(() => closed(clock));
  return memberOf(clock, options);
}
