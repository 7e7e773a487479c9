/** The three files that make Mosquitto keep the embedded broker's rules. */
import { pbkdf2Sync, randomBytes } from "node:crypto";
import { join } from "node:path";
import { GROUP_STATUS_TOPIC, WITNESS_TOPIC } from "../../firmware/core/group/wire.js";
import {
  APP_TOPIC,
  ASK_ROW_TOPIC,
  DESK_TOPIC,
  ERAS_TOPIC,
  GRANTS_TOPIC,
  REPLY_TOPIC,
  STATUS_TOPIC,
  UTC_TOPIC,
} from "../../firmware/core/wire.js";
import { MUTEX_TOPIC } from "../../firmware/core/mutex/wire.js";
import { DEFAULT_LIMITS, OVERHEAD_BYTES } from "../services/broker-rules/limits.js";
import type { Credentials } from "../data-folder/credentials.js";
import { DAY_MS } from "../services/broker-rules/delivery-limits.js";
import { BOARD_TOPICS } from "./topics.js";

export interface MosquittoSite {
  prefix: string;
  gateway: Credentials;
  operator: Credentials;
  clients: Credentials[];
  /** The filters that every client may use. `any` opens all beyond the prefix to every user. */
  appTopics: string[] | "any";
  /** The words after `listener`. */
  listener: string;
  /** Where the files will be. */
  folder: string;
}

export interface MosquittoFile {
  path: string;
  text: string;
}

/** As mosquitto_passwd has them. The passwords are 128 random bits, and need no stretching. */
const HASH = { iterations: 101, saltBytes: 12, keyBytes: 64 };
const OWN_READ_TOPICS = [REPLY_TOPIC, WITNESS_TOPIC, DESK_TOPIC];

export function mosquittoFiles(site: MosquittoSite): MosquittoFile[] {
  // Debian's Mosquitto loads every *.conf in its conf.d, and ignores the other two there.
  const pathOf = (ending: string): string => join(site.folder, `driftlock.${ending}`);
  const linesByEnding = {
    conf: [
      `listener ${site.listener}`,
      "allow_anonymous false",
      `password_file ${pathOf("passwords")}`,
      `acl_file ${pathOf("acl")}`,
      "set_tcp_nodelay true",
      `max_packet_size ${DEFAULT_LIMITS.packetBytesMax}`,
      // With a window, a time reply and QoS 0 messages would overtake the commands that wait.
      "max_inflight_messages 0",
      `max_queued_messages ${DEFAULT_LIMITS.waitingBytesPerReceiverMax / OVERHEAD_BYTES}`,
      `max_queued_bytes ${DEFAULT_LIMITS.waitingBytesPerReceiverMax}`,
      `persistent_client_expiration ${DEFAULT_LIMITS.absenceMsMax / DAY_MS}d`,
      // Its default is half an hour. Where it saves is for its main file to say.
      "autosave_interval 60",
    ],
    passwords: [site.gateway, site.operator, ...site.clients].map(passwordEntry),
    acl: accessRules(site),
  };
  return Object.entries(linesByEnding).map(([ending, lines]) => ({
    path: pathOf(ending),
    text: `${lines.join("\n")}\n`,
  }));
}

function passwordEntry({ username, password }: Credentials): string {
  const salt = randomBytes(HASH.saltBytes);
  const key = pbkdf2Sync(password, salt, HASH.iterations, HASH.keyBytes, "sha512");
  return `${username}:$7$${HASH.iterations}$${salt.toString("base64")}$${key.toString("base64")}`;
}

/**
 * Mosquitto tries a user's denials, that user's grants, and then the patterns, which hold for every
 * user. A denial covers reading and writing alike. So one user cannot be given `#` less the prefix,
 * and the apps' topics must be named.
 */
function accessRules({ prefix, gateway, operator, clients, appTopics }: MosquittoSite): string[] {
  const isOpen = appTopics === "any";
  const appRules = isOpen ? [] : appTopics.map((filter) => `topic readwrite ${filter}`);
  return [
    `user ${gateway.username}`,
    `topic readwrite ${prefix}/#`,
    "",
    `user ${operator.username}`,
    ...[DESK_TOPIC, ASK_ROW_TOPIC].map((kind) => `topic write ${prefix}${kind}+`),
    ...[APP_TOPIC, STATUS_TOPIC].map((kind) => `topic read ${prefix}${kind}+`),
    ...clients.flatMap(({ username }) => [
      "",
      `user ${username}`,
      ...BOARD_TOPICS.map((kind) => `topic write ${prefix}${kind}${username}`),
      ...OWN_READ_TOPICS.map((kind) => `topic read ${prefix}${kind}${username}`),
      ...[STATUS_TOPIC, GROUP_STATUS_TOPIC].map((kind) => `topic read ${prefix}${kind}#`),
      `topic read ${prefix}${ERAS_TOPIC}`,
      `topic read ${prefix}${UTC_TOPIC}`,
      `topic read ${prefix}${GRANTS_TOPIC}`,
      `topic readwrite ${prefix}${MUTEX_TOPIC}#`,
      ...appRules,
    ]),
    "",
    "# Patterns apply to every user, after that user's own rules.",
    `pattern deny ${prefix}/#`,
    ...(isOpen ? ["# Only for a broker that has no other users.", "pattern readwrite #"] : []),
  ];
}

/** Granted to a login, such a filter would open the prefix to it. */
export function reachesPrefix(filter: string, prefix: string): boolean {
  const levels = filter.split("/");
  for (const [at, level] of prefix.split("/").entries()) {
    if (levels[at] === "#") return true;
    if (levels[at] !== "+" && levels[at] !== level) return false;
  }
  return true;
}
