import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Command } from "commander";
import { DEFAULT_PREFIX } from "../firmware/core/wire.js";
import { DEFAULT_MQTT_PORT } from "../input/broker-url.js";
import type { Build } from "../toolchain/install/build-id.js";
import { packagePath } from "../toolchain/package-path.js";
import type { Gateway, GatewayOptions } from "../gateway/gateway.js";
import type { LiveFleet } from "../sim/live/live-fleet.js";
import { onStopSignal } from "./exit.js";
import {
  DEFAULT_HTTP_PORT,
  parseFolder,
  parseNonEmpty,
  parsePort,
  prefixOption,
  wholeNumber,
} from "./options.js";

interface DemoCommandOptions {
  boards: number;
  app?: string;
  port: number;
  http: number;
  data?: string;
  prefix: string;
}

const LOOPBACK = "127.0.0.1";
const DEFAULT_BOARDS = 6;
/** They share one thread with the gateway. `driftlock sim` takes more. */
const BOARDS_MAX = 500;
/** Shorter than a real board's, so that there is something to watch. */
const INTERVAL_MS = 2000;

export function defineDemo(command: Command): void {
  command
    .option(
      "--boards <n>",
      `how many, up to ${BOARDS_MAX}`,
      wholeNumber("The count", 1, BOARDS_MAX),
      DEFAULT_BOARDS,
    )
    .option("--app <file>", "a script for every board, in place of the demo's own", parseNonEmpty)
    .option("--port <port>", "the MQTT port, if it is free", parsePort, DEFAULT_MQTT_PORT)
    .option("--http <port>", "the HTTP port, if it is free", parsePort, DEFAULT_HTTP_PORT)
    .option("--data <dir>", "the gateway's folder (default: a temporary one)", parseFolder)
    .addOption(prefixOption())
    .action(runDemo);
}

async function runDemo(options: DemoCommandOptions): Promise<void> {
  const { demoScenario } = await import("../sim/live/demo-scenario.js");
  const { isLua } = await import("../sim/scenario/lua-apps.js");
  const { startLiveFleet } = await import("../sim/live/live-fleet.js");
  const { issueCredentials, issueUpdateKey } = await import(
    "../gateway/data-folder/credentials.js"
  );
  const { keepBuild } = await import("../gateway/data-folder/builds.js");
  const { nextUpdateCounter } = await import("../gateway/data-folder/update-counter.js");
  const { boards: boardCount, app: appPath, prefix } = options;
  const scenario = await demoScenario({ boardCount, appPath, intervalMs: INTERVAL_MS });

  const stopped = new Promise<void>((stop) => onStopSignal(stop));
  const dataDir = options.data ?? makeTemporaryFolder();
  // The boards need the gateway's port, so they start after it.
  let fleet: LiveFleet | undefined;
  const gateway = await startOnFreePorts({
    dataDir,
    prefix,
    host: LOOPBACK,
    port: options.port,
    httpHost: LOOPBACK,
    httpPort: options.http,
    webRoot: packagePath("dist", "web"),
    demo: {
      strike: (id, kind) => fleet?.faults.strike(id, kind) ?? false,
      list: () => fleet?.faults.list() ?? [],
    },
  });
  try {
    const counter = nextUpdateCounter(dataDir);
    const builds = new Map<string, Build>();
    fleet = startLiveFleet(scenario, {
      broker: { host: LOOPBACK, port: gateway.mqttPort },
      prefix,
      loginFor: (id) => issueCredentials(dataDir, id),
      updatesFor: (id) => ({
        key: issueUpdateKey(dataDir, id),
        counter,
        keepBuild: (build) => void builds.set(build.id, build),
      }),
      referenceMs: () => gateway.nowMs(),
      onTruth: (sample) => gateway.recordTruth(sample),
      onLog: (id, text) => console.error(`${id}: ${text}`),
    });
    for (const build of builds.values()) await keepBuild(dataDir, build);
    console.error(
      `Emulating ${boardCount} ${boardCount === 1 ? "board" : "boards"} on ` +
        `mqtt://${LOOPBACK}:${gateway.mqttPort}, each asking for the time every ` +
        `${INTERVAL_MS / 1000} s, which is more often than the default. Ctrl-C stops the demo.`,
    );
    // The first is an ESP8266, which has the least room for an app.
    const last = scenario.nodes.slice(0, DEFAULT_BOARDS).findLast((node) => !isLua(node));
    if (last) console.error(updateAdvice(last.id, gateway.mqttPort, dataDir, prefix));
    console.log(`Dashboard: ${gateway.dashboardUrl}`);
    await stopped;
    fleet.stop();
  } finally {
    await gateway.close();
  }
}

function updateAdvice(id: string, port: number, dataDir: string, prefix: string): string {
  const path = resolve(dataDir);
  return [
    `To give a board your own app: driftlock update app.js --id ${id}`,
    `--broker mqtt://${LOOPBACK}:${port}`,
    `--data ${/^[\w./:-]+$/.test(path) ? path : `"${path}"`}`,
    ...(prefix === DEFAULT_PREFIX ? [] : [`--prefix ${prefix}`]),
  ].join(" ");
}

/** It goes when the process does, even after a crash. */
function makeTemporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "driftlock-demo-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

async function startOnFreePorts(options: GatewayOptions): Promise<Gateway> {
  const { startGateway } = await import("../gateway/gateway.js");
  try {
    return await startGateway(options);
  } catch (error) {
    const { code, cause } = error as { code?: string; cause?: { port?: number } };
    const taken = (["httpPort", "port"] as const).find((key) => options[key] === cause?.port);
    if (code !== "EADDRINUSE" || taken === undefined) throw error;
    console.error(`Port ${options[taken]} is in use, so the demo takes a free one.`);
    return startOnFreePorts({ ...options, [taken]: 0 });
  }
}
