/** The options of `gateway` that choose an outside broker, or add listeners to the embedded one. */
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { createSecureContext } from "node:tls";
import { type Command, InvalidArgumentError, Option } from "commander";
import { DEFAULT_TLS_PORT, parseClusterUrls } from "../input/broker-url.js";
import { InputError } from "../input/input-error.js";
import type { ListenerOptions } from "../gateway/broker/listeners.js";
import { gatewayLoginName } from "../gateway/outside/identity.js";
import type { OutsideOptions } from "../gateway/outside/link.js";
import { parseNonEmpty, parsePort } from "./options.js";
import { loginFor } from "./passwords.js";

export interface BrokerFlags {
  broker?: string[];
  username?: string;
  ca?: string;
  takeOver?: boolean;
  tlsCert?: string;
  tlsKey?: string;
  tlsPort?: number;
  wsPort?: number;
  wsOrigin?: string[];
  data: string;
  prefix: string;
}

const EMBEDDED_FLAGS = ["port", "tlsCert", "tlsKey", "tlsPort", "wsPort", "wsOrigin"];

export function addBrokerOptions(command: Command): void {
  command
    .option("--tls-cert <file>", "also serve MQTT over TLS, with this PEM certificate")
    .option("--tls-key <file>", "its PEM private key")
    .option("--tls-port <port>", `the port for TLS (default: ${DEFAULT_TLS_PORT})`, parsePort)
    .option("--ws-port <port>", "also serve MQTT over WebSocket", parsePort)
    .option("--ws-origin <origin>", "admit pages from this site; repeatable", addOrigin)
    .addOption(
      new Option(
        "--broker <url>",
        "use this mqtt:// or mqtts:// broker, not the embedded one; repeat it for a cluster's nodes",
      )
        .argParser((url, urls: string[] = []) => [...urls, url])
        .conflicts(EMBEDDED_FLAGS),
    )
    .option("--username <name>", "log in there with DRIFTLOCK_MQTT_PASSWORD", parseNonEmpty)
    .option("--ca <file>", "trust these PEM certificates for mqtts://")
    .option("--take-over", "take the prefix from a gateway that is gone for good");
}

export function outsideOptionsFrom(flags: BrokerFlags): OutsideOptions | undefined {
  const { broker, username, ca, takeOver, prefix } = flags;
  if (broker === undefined) {
    if ((username ?? ca ?? takeOver) === undefined) return undefined;
    throw new InputError("--username, --ca and --take-over go with --broker.");
  }
  const urls = parseClusterUrls(broker);
  if (ca !== undefined && !urls[0].startsWith("mqtts:")) {
    throw new InputError("--ca needs an mqtts:// broker: mqtt:// is not encrypted.");
  }
  const trusted = ca === undefined ? undefined : readCertificates(ca);
  const name = gatewayLoginName(prefix);
  const { password } = loginFor(flags, name, true);
  return { urls, username: username ?? name, password, ca: trusted, takeOver };
}

export function listenerOptionsFrom(flags: BrokerFlags): ListenerOptions {
  const { wsPort, wsOrigin } = flags;
  if (wsPort === undefined && wsOrigin !== undefined) {
    throw new InputError("--ws-origin goes with --ws-port.");
  }
  return {
    tls: tlsFrom(flags),
    webSocket: wsPort === undefined ? undefined : { port: wsPort, origins: wsOrigin ?? [] },
  };
}

function tlsFrom({ tlsCert, tlsKey, tlsPort }: BrokerFlags): ListenerOptions["tls"] {
  if ((tlsCert ?? tlsKey ?? tlsPort) === undefined) return undefined;
  if (tlsCert === undefined || tlsKey === undefined) {
    throw new InputError("TLS needs both --tls-cert and --tls-key.");
  }
  return blame("--tls-cert and --tls-key are not a PEM certificate and its key", () => {
    const [cert, key] = [tlsCert, tlsKey].map((path) => readFileSync(path, "utf8"));
    // An empty text would pass for no key at all.
    createSecureContext({ cert: Buffer.from(cert), key: Buffer.from(key) });
    return { port: tlsPort ?? DEFAULT_TLS_PORT, cert, key };
  });
}

function readCertificates(path: string): string {
  return blame("--ca is not a PEM certificate", () => {
    const text = readFileSync(path, "utf8");
    // TLS would pass over a bad file in silence, and then blame the broker.
    new X509Certificate(text);
    return text;
  });
}

function blame<Result>(cause: string, read: () => Result): Result {
  try {
    return read();
  } catch (error) {
    throw new InputError(`${cause} (${(error as Error).message}).`);
  }
}

function addOrigin(text: string, origins: string[] = []): string[] {
  const url = URL.parse(text);
  if (url === null || url.href !== `${url.origin}/`) {
    throw new InvalidArgumentError("An origin is like https://panel.example:8443, with no path.");
  }
  return [...origins, url.origin];
}
