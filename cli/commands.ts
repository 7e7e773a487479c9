/** Every command, in the order that a new user meets them. */
import type { Command } from "commander";

interface CommandEntry {
  name: string;
  description: string;
  /** What follows `driftlock NAME`. */
  examples: string[];
  /** Gives the function that adds its arguments, options and action. */
  load(): Promise<(command: Command) => void>;
}

export const COMMANDS: CommandEntry[] = [
  {
    name: "demo",
    description: "run a gateway, its dashboard and emulated boards, all on this machine",
    examples: ["--boards 12"],
    load: async () => (await import("./demo.js")).defineDemo,
  },
  {
    name: "init",
    description: "write a starter app, scenario and bench; files that exist are kept",
    examples: ["my-lamps"],
    load: async () => (await import("./init.js")).defineInit,
  },
  {
    name: "sim",
    description: "run scenarios on emulated boards in virtual time, and check the promises",
    examples: ["scenario.yaml --report report.html", "chaos --seeds 200"],
    load: async () => (await import("./sim.js")).defineSim,
  },
  {
    name: "gateway",
    description: "serve time to boards over MQTT, and the dashboard over HTTP",
    examples: ["--port 1883 --http 8080", "--sntp 123", "--broker mqtt://hub.local:1883"],
    load: async () => (await import("./gateway.js")).defineGateway,
  },
  {
    name: "ports",
    description: "list serial ports",
    examples: ["--json"],
    load: async () => (await import("./ports.js")).definePorts,
  },
  {
    name: "flash",
    description: "install an app on boards, and wait until they are synced",
    examples: ["bench.yaml", "app.js --device /dev/ttyUSB0 --id lamp --ssid workshop"],
    load: async () => (await import("./flash.js")).defineFlash,
  },
  {
    name: "update",
    description: "install a new app through the broker, on boards that were flashed once",
    examples: ["bench.yaml", "app.js --id lamp", "bench.yaml --only lamp --rollback"],
    load: async () => (await import("./update.js")).defineUpdate,
  },
  {
    name: "build",
    description: "write one script that installs driftlock on a board and runs an app",
    examples: ["app.js --board ESP32 --id lamp --ssid workshop --out lamp.js"],
    load: async () => (await import("./build.js")).defineBuild,
  },
  {
    name: "verify",
    description: "measure the skew between a bench's boards, from pulses on a shared wire",
    examples: ["bench.yaml --pin D4 --for 5min --max-skew 2ms"],
    load: async () => (await import("./verify.js")).defineVerify,
  },
  {
    name: "status",
    description: "show a running gateway and its boards; exit 1 unless all is well",
    examples: ["--all"],
    load: async () => (await import("./status.js")).defineStatus,
  },
  {
    name: "logs",
    description: "follow a board's console through the network, until Ctrl-C",
    examples: ["lamp", "lamp --broker mqtt://hub.local:1883"],
    load: async () => (await import("./logs.js")).defineLogs,
  },
  {
    name: "groups",
    description: "list a running gateway's groups, locks and replicas; export or reset a replica",
    examples: ["line1", "line1 --export counter", "line1 --reset counter"],
    load: async () => (await import("./groups.js")).defineGroups,
  },
  {
    name: "backup",
    description: "write the gateway's data folder to one file, even while it runs",
    examples: ["/mnt/stick/site.backup"],
    load: async () => (await import("./backup.js")).defineBackup,
  },
  {
    name: "restore",
    description: "put a backup in the data folder of a stopped gateway",
    examples: ["/mnt/stick/site.backup", "--accept-loss"],
    load: async () => (await import("./backup.js")).defineRestore,
  },
  {
    name: "credentials",
    description: "print or revoke the MQTT login of a board or another client",
    examples: ["lamp", "--mosquitto bench.yaml --out mosquitto"],
    load: async () => (await import("./credentials.js")).defineCredentials,
  },
];
