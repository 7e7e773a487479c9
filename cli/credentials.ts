import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { isThisMachine } from "../input/broker-url.js";
import { InputError } from "../input/input-error.js";
import { issueCredentials, revokeCredentials } from "../gateway/data-folder/credentials.js";
import { keepGrants } from "../gateway/outside/grants.js";
import { gatewayLoginName } from "../gateway/outside/identity.js";
import { type MosquittoFile, mosquittoFiles, reachesPrefix } from "../gateway/outside/mosquitto.js";
import { isFilter } from "../gateway/services/broker-rules/topics.js";
import type { Bench } from "../toolchain/bench/types.js";
import { dataOption, parseBoardId, parseFolder, parseNonEmpty } from "./options.js";
import { operatorLogin, refuseGatewayLogin } from "./passwords.js";

interface CredentialsOptions {
  data: string;
  json?: boolean;
  revoke?: boolean;
  mosquitto?: string;
  out?: string;
  topics?: string[];
  unshared?: boolean;
}

const MOSQUITTO_FOLDER = "/etc/mosquitto/conf.d";
/** Mosquitto reads its files as its own user, through the group. */
const OWNER_AND_GROUP = 0o640;

export function defineCredentials(command: Command): void {
  command
    .argument(
      "[name...]",
      "a board's id, or a name for another client; with --mosquitto, any beyond the bench's",
      (name, names: string[] = []) => [...names, parseBoardId(name)],
    )
    .option("--json", "print JSON")
    .option("--revoke", "end the login, and drop its connections")
    .addOption(
      new Option("--mosquitto <bench>", "print Mosquitto's settings, passwords and ACL for a bench")
        .argParser(parseNonEmpty)
        .conflicts("revoke"),
    )
    .option("--out <dir>", "with --mosquitto, write the three files there", parseFolder)
    .option(
      "--topics <filters>",
      "with --mosquitto, the apps' topics, with commas (default: those found in the apps)",
      addFilters,
    )
    .addOption(
      new Option(
        "--unshared",
        "with --mosquitto, open every topic beyond the prefix to all of the broker's users",
      ).conflicts("topics"),
    )
    .addOption(dataOption())
    .action(async (names: string[], options: CredentialsOptions) => {
      if (options.mosquitto !== undefined) {
        return deliver(await filesForBench(options.mosquitto, names, options), options);
      }
      const stray = (["out", "topics", "unshared"] as const).find((flag) => flag in options);
      if (stray !== undefined) throw new InputError(`--${stray} goes with --mosquitto.`);
      if (names.length !== 1) throw new InputError("Give one name, or --mosquitto BENCH.yaml.");
      console.log(options.revoke ? revoke(names[0], options) : issue(names[0], options));
    });
}

function issue(name: string, { data, json }: CredentialsOptions): string {
  const login = issueCredentials(data, name);
  return json ? JSON.stringify(login) : `username: ${login.username}\npassword: ${login.password}`;
}

function revoke(name: string, { data, json }: CredentialsOptions): string {
  if (!revokeCredentials(data, name)) throw new InputError(`"${name}" has no login in ${data}`);
  return json ? JSON.stringify({ username: name, revoked: true }) : `Revoked ${name}`;
}

async function filesForBench(
  path: string,
  otherNames: string[],
  options: CredentialsOptions,
): Promise<MosquittoFile[]> {
  const { data, out = MOSQUITTO_FOLDER } = options;
  const { loadBench } = await import("../toolchain/bench/load.js");
  const bench = await loadBench(path, { needsDevices: false });
  const { broker, prefix, username, sync, nodes } = bench;
  if (username !== undefined) {
    throw new InputError(
      `${path}: boards that share the login "${username}" could speak for each other. Remove username, so that each gets its own.`,
    );
  }
  if (sync === "peer") throw new InputError(`${path}: peers use no gateway, and get no logins.`);
  const names = new Set([...nodes.map(({ id }) => id), ...otherNames]);
  refuseGatewayLogin([...names], prefix);
  const { port, hostname } = new URL(broker);
  const appTopics = await appTopicsFor(bench, options);
  const files = mosquittoFiles({
    prefix,
    appTopics,
    gateway: issueCredentials(data, gatewayLoginName(prefix)),
    operator: operatorLogin(data, prefix),
    clients: Array.from(names, (name) => issueCredentials(data, name)),
    listener: isThisMachine(broker) ? `${port} ${hostname}` : port,
    folder: resolve(out),
  });
  await keepGrants(data, bench, appTopics);
  return files;
}

function addFilters(text: string, earlier: string[] = []): string[] {
  const filters = text.split(",").map((filter) => filter.trim());
  // A line break would start another rule.
  if (filters.every((filter) => isFilter(filter) && !/\p{Cc}/u.test(filter))) {
    return [...earlier, ...filters];
  }
  throw new InvalidArgumentError("Give MQTT filters, such as 'lamps/#,alarm'.");
}

async function appTopicsFor(
  bench: Bench,
  { topics, unshared }: CredentialsOptions,
): Promise<string[] | "any"> {
  if (unshared) return "any";
  const { findAppTopics } = await import("../toolchain/bench/app-topics.js");
  const filters = topics ?? (await findAppTopics(bench));
  const wide = filters.find((filter) => reachesPrefix(filter, bench.prefix));
  if (wide !== undefined) {
    throw new InputError(
      `"${wide}" would open ${bench.prefix}/ to every login. Name its first levels or, if the broker has no other users, give --unshared.`,
    );
  }
  console.error(
    `The apps' topics: ${filters.join(", ") || "none"}. Mosquitto drops a message on any other, and tells no board. To choose them, give --topics or --unshared.`,
  );
  return filters;
}

function deliver(files: MosquittoFile[], { out, json }: CredentialsOptions): void {
  if (out !== undefined) {
    mkdirSync(out, { recursive: true });
    for (const { path, text } of files) {
      writeFileSync(path, text, { mode: OWNER_AND_GROUP });
      chmodSync(path, OWNER_AND_GROUP);
    }
    console.error(
      `Wrote ${files.length} files in ${out}. Mosquitto's group must be able to read them.`,
    );
  }
  if (json) console.log(JSON.stringify(files));
  else if (out === undefined) {
    console.log(files.map(({ path, text }) => `# File: ${path}\n${text}`).join("\n"));
  }
}
