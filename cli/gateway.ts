import type { Command } from "commander";
import { DEFAULT_MQTT_PORT } from "../input/broker-url.js";
import { packagePath } from "../toolchain/package-path.js";
import { httpTokenPath } from "../gateway/data-folder/credentials.js";
import {
  addBrokerOptions,
  type BrokerFlags,
  listenerOptionsFrom,
  outsideOptionsFrom,
} from "./broker-options.js";
import { EXIT_FAILED, nextStopSignal } from "./exit.js";
import {
  DEFAULT_HTTP_PORT,
  dataOption,
  parseNonEmpty,
  parsePort,
  prefixOption,
} from "./options.js";

interface GatewayCommandOptions extends BrokerFlags {
  host?: string;
  port: number;
  http: number;
  httpHost: string;
  sntp?: number;
}

export function defineGateway(command: Command): void {
  command
    .option("--host <host>", "where MQTT and SNTP listen (default: every interface)", parseNonEmpty)
    .option("--port <port>", "the MQTT port", parsePort, DEFAULT_MQTT_PORT)
    .option("--http <port>", "the HTTP port", parsePort, DEFAULT_HTTP_PORT)
    .option(
      "--http-host <host>",
      "where HTTP listens; beyond loopback it needs a token",
      parseNonEmpty,
      "127.0.0.1",
    )
    .option("--sntp <port>", "also serve the time over SNTP; most devices ask on 123", parsePort)
    .addOption(dataOption())
    .addOption(prefixOption())
    .action(runGateway);
  addBrokerOptions(command);
}

async function runGateway(options: GatewayCommandOptions): Promise<void> {
  const listeners = listenerOptionsFrom(options);
  const outside = outsideOptionsFrom(options);
  const stopped = nextStopSignal();
  // Loaded here, so that neither --help nor a refusal waits for them.
  const { openGatewayLog } = await import("./gateway-log.js");
  const { startGateway } = await import("../gateway/gateway.js");
  const log = openGatewayLog();
  const gateway = await startGateway({
    dataDir: options.data,
    prefix: options.prefix,
    host: options.host,
    port: options.port,
    httpHost: options.httpHost,
    httpPort: options.http,
    sntpPort: options.sntp,
    webRoot: packagePath("dist/web"),
    log,
    listeners,
    outside,
  });
  const host = options.host ?? "every interface";
  const place = `port ${gateway.mqttPort} on ${host}`;
  console.log(`MQTT: ${outside === undefined ? place : `through ${gateway.brokerUrl}`}`);
  const { tls, webSocket } = gateway.listenerPorts;
  if (tls !== undefined) console.log(`MQTT over TLS: port ${tls}`);
  if (webSocket !== undefined) console.log(`MQTT over WebSocket: port ${webSocket}`);
  if (gateway.sntpPort !== undefined) console.log(`SNTP: port ${gateway.sntpPort} on ${host}`);
  console.log(`Dashboard: ${describeDashboard(gateway.dashboardUrl, options.data)}`);

  const end = await Promise.race([stopped, gateway.failed]);
  if (end instanceof Error) log.fatal({ cause: end.message }, "Stopping");
  else log.info({ signal: end }, "Stopping");
  await gateway.close();
  if (end instanceof Error) process.exitCode = EXIT_FAILED;
}

/** Output that is not a terminal is often a log, which must not hold the token. */
function describeDashboard(dashboardUrl: string, dataDir: string): string {
  const { origin, search } = new URL(dashboardUrl);
  if (search === "" || process.stdout.isTTY) return dashboardUrl;
  return `${origin}/ (its token is in ${httpTokenPath(dataDir)})`;
}
