/** `driftlock groups`: a running gateway's groups, and the export or reset of one replica. */
import { type Command, Option } from "commander";
import { z } from "zod";
import { resetProof } from "../gateway/data-folder/credentials.js";
import type { GatewayStatus } from "../gateway/http/feed-types.js";
import { CHALLENGE_HEADER, PROOF_HEADER, RESET_PATH } from "../gateway/http/groups.js";
import { isFault, noticesOf, type TroubleNotice } from "../gateway/services/witness/trouble.js";
import type { GroupView } from "../gateway/services/witness/view.js";
import { InputError } from "../input/input-error.js";
import { didYouMean } from "../input/nearest.js";
import { EXIT_FAILED } from "./exit.js";
import { formatGroups } from "./groups-display.js";
import { type AddressOptions, addAddressOptions, RunningGateway } from "./running-gateway.js";

interface GroupsOptions extends AddressOptions {
  export?: string;
  reset?: string;
  json?: boolean;
}

const LISTED_NAMES_MAX = 10;

/** Enough to tell this version's gateway from an older one, or from another program. */
function having<Body>(...keys: (keyof Body & string)[]): z.ZodType<Body> {
  return z.custom<Body>((body) => keys.every((key) => key in Object(body)));
}

const STATUS = having<GatewayStatus>("groupLog", "groupTroubles");
const VIEW = having<GroupView>("name", "members", "locks", "replicas", "troubles");
const EXPORT = having<{ state: unknown; commands: unknown[] }>("state", "commands");
const RESET = z.object({ exportPath: z.string() });

export function defineGroups(command: Command): void {
  addAddressOptions(command)
    .argument("[name]", "one group, with all its replicas")
    .option("--export <replica>", "print its state, and the commands after that, as JSON")
    .addOption(
      new Option(
        "--reset <replica>",
        "send it back to its initial state, after keeping an export in the data folder",
      ).conflicts("export"),
    )
    .option("--json", "print JSON")
    .action(runGroups);
}

async function runGroups(name: string | undefined, options: GroupsOptions): Promise<void> {
  const replica = options.export ?? options.reset;
  const verb = options.export === undefined ? "reset" : "export";
  if (name === undefined && replica !== undefined) {
    throw new InputError(`Name the group too: driftlock groups NAME --${verb} ${replica}`);
  }
  const running = new RunningGateway(options);
  const { groupLog, groupTroubles } = await running.get("/api/status", STATUS);
  if (groupLog === "in-use" || groupLog === "damaged") {
    throw new Error(`The group log is ${groupLog}, so this gateway serves no group.`);
  }
  const list = (groups: GroupView[], troubles: TroubleNotice[]): void => {
    const problems = groupLog === "ok" ? [] : ["The group log is full: free some disk space"];
    const ok = problems.length === 0 && !troubles.some(isFault);
    const report = { ok, problems, troubles, groups };
    console.log(options.json ? JSON.stringify(report) : formatGroups(report));
    if (!ok) process.exitCode = EXIT_FAILED;
  };
  if (name === undefined) return list(await allGroups(running), groupTroubles);

  const { view, challenge } = await findGroup(running, name);
  if (replica === undefined) return list([view], noticesOf(view.troubles));
  if (!view.replicas.some((each) => each.name === replica)) {
    throw unknownName(`The group ${name} has no replica`, replica, view.replicas);
  }
  const query = new URLSearchParams({ group: name, name: replica }).toString();
  if (verb === "export") {
    const exported = await running.get(`/api/replica?${query}`, EXPORT);
    return console.log(JSON.stringify(exported, null, options.json ? 0 : 2));
  }
  const proof = resetProof(options.data, challenge, name, replica);
  const exportPath = await reset(running, query, proof, options.data);
  console.log(
    options.json
      ? JSON.stringify({ ok: true, group: name, name: replica, exportPath })
      : `Reset ${name}/${replica}: its members go back to their initial state.\nWhat it held is in ${exportPath}`,
  );
}

async function allGroups(running: RunningGateway): Promise<GroupView[]> {
  const views = await running.get("/api/groups", z.array(VIEW));
  return views.sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function findGroup(
  running: RunningGateway,
  name: string,
): Promise<{ view: GroupView; challenge: string }> {
  const response = await running.ask(`/api/group?${new URLSearchParams({ name }).toString()}`);
  if (response.status === 404)
    throw unknownName("There is no group", name, await allGroups(running));
  const challenge = response.headers.get(CHALLENGE_HEADER) ?? "";
  return { view: await running.bodyOf(response, VIEW), challenge };
}

/** Gives the path of the export that the gateway has kept. */
async function reset(
  running: RunningGateway,
  query: string,
  proof: string | undefined,
  dataDir: string,
): Promise<string> {
  const response =
    proof && (await running.ask(`${RESET_PATH}?${query}`, "POST", { [PROOF_HEADER]: proof }));
  if (!response || response.status === 403) {
    throw new Error(
      `Nothing was reset: ${dataDir} is not this gateway's data folder. Run this on its machine, with its --data.`,
    );
  }
  if (!response.ok) throw new Error((await response.text()).trim());
  return (await running.bodyOf(response, RESET)).exportPath;
}

function unknownName(opening: string, name: string, known: { name: string }[]): InputError {
  const names = known.map((each) => each.name);
  const rest = names.length > LISTED_NAMES_MAX ? ", and more" : "";
  const listed = ` Choose from: ${names.slice(0, LISTED_NAMES_MAX).join(", ")}${rest}.`;
  const hint = didYouMean(name, names) || (names.length > 0 ? listed : "");
  return new InputError(`${opening} ${JSON.stringify(name)}.${hint}`);
}
