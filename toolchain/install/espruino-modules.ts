/** The modules that a board loads from Storage. */
import {
  ANSWER_MODULE,
  BOOT_MODULE,
  GATE_MODULE,
  INVENTORY_MODULE,
  TRIAL_MODULE,
} from "../../firmware/espruino/update/layout.js";
import { packagePath, readBuilt } from "../package-path.js";

export interface BoardModule {
  /** Its Storage file, and what an app passes to `require`. */
  name: string;
  /** What a TypeScript app imports. A part has none. */
  importPath?: string;
  /** Its source, from the package's root. */
  entry: string;
  /** The modules that must be on the board with it. */
  needs: string[];
  /** The budget for its own minified text. */
  bytesMax: number;
}

/** Parts, which no app loads by name. A clock loads the first, and the build adds the others. */
export const ESP32_PART = "driftlock-esp32";
export const SLEEP_PART = "driftlock-sleep";
export const DATE_PART = "driftlock-date";
export const ERAS_PART = "driftlock-eras";
export const REPLICA_PART = "driftlock-replica";
export const EDGES_PART = "driftlock-edges";
/** Order loads these when it first needs them. */
export const ORDER_PARTS = [
  "driftlock-options",
  "driftlock-causal",
  "driftlock-reports",
  "driftlock-utf8",
  "driftlock-eviction",
];

/** Either clock loads these when an app first needs them. */
export const MQTT_PARTS = [
  "driftlock-send",
  "driftlock-listen",
  "driftlock-strays",
  "driftlock-close",
];
/** The gateway's clock loads these for its operator. */
export const DESK_PARTS = ["driftlock-desk", "driftlock-console"];
/** Only a peer loads these on demand. */
const JOINING_PART = "driftlock-joining";
const ALARMS_PART = "driftlock-alarms";

export const CALENDAR_MODULE = "driftlock-calendar";

/** Only `flash` installs these, and they outlive a build, so they share no private name with the rest. */
export const UPDATER_MODULES: readonly BoardModule[] = Object.entries({
  [GATE_MODULE]: 300,
  [ANSWER_MODULE]: 2000,
  [INVENTORY_MODULE]: 1200,
  [BOOT_MODULE]: 5500,
  [TRIAL_MODULE]: 1000,
}).map(([name, bytesMax]) => ({
  name,
  entry: `firmware/espruino/update/${name}.ts`,
  needs: [],
  bytesMax,
}));

/** Each module comes after all that it needs. */
export const BOARD_MODULES: readonly BoardModule[] = [
  {
    name: "driftlock-send",
    entry: "firmware/espruino/driftlock-send.ts",
    needs: [],
    bytesMax: 1800,
  },
  {
    name: "driftlock-listen",
    entry: "firmware/espruino/driftlock-listen.ts",
    needs: [],
    bytesMax: 1200,
  },
  {
    name: "driftlock-strays",
    entry: "firmware/espruino/driftlock-strays.ts",
    needs: [],
    bytesMax: 1600,
  },
  {
    name: JOINING_PART,
    entry: "firmware/espruino/driftlock-joining.ts",
    needs: [],
    bytesMax: 1000,
  },
  { name: ALARMS_PART, entry: "firmware/espruino/driftlock-alarms.ts", needs: [], bytesMax: 1600 },
  {
    name: "driftlock-close",
    entry: "firmware/espruino/driftlock-close.ts",
    needs: [],
    bytesMax: 700,
  },
  {
    name: "driftlock-desk",
    entry: "firmware/espruino/driftlock-desk.ts",
    needs: [],
    bytesMax: 1600,
  },
  {
    name: "driftlock-console",
    entry: "firmware/espruino/driftlock-console.ts",
    needs: [],
    bytesMax: 1000,
  },
  {
    name: "driftlock",
    importPath: "driftlock/board",
    entry: "firmware/espruino/driftlock.ts",
    needs: [...MQTT_PARTS, ...DESK_PARTS],
    bytesMax: 11_000,
  },
  {
    name: "driftlock-options",
    entry: "firmware/espruino/driftlock-options.ts",
    needs: [],
    bytesMax: 600,
  },
  {
    name: "driftlock-eviction",
    entry: "firmware/espruino/driftlock-eviction.ts",
    needs: [],
    bytesMax: 500,
  },
  {
    name: "driftlock-causal",
    entry: "firmware/espruino/driftlock-causal.ts",
    needs: [],
    bytesMax: 1500,
  },
  {
    name: "driftlock-reports",
    entry: "firmware/espruino/driftlock-reports.ts",
    needs: [],
    bytesMax: 700,
  },
  {
    name: "driftlock-utf8",
    entry: "firmware/espruino/driftlock-utf8.ts",
    needs: [],
    bytesMax: 900,
  },
  {
    name: "driftlock-fractions",
    entry: "firmware/espruino/driftlock-fractions.ts",
    needs: [],
    bytesMax: 2000,
  },
  {
    name: "driftlock-unicode",
    entry: "firmware/espruino/driftlock-unicode.ts",
    needs: [],
    bytesMax: 700,
  },
  {
    name: "driftlock-values",
    entry: "firmware/espruino/driftlock-values.ts",
    needs: ["driftlock-utf8", "driftlock-fractions", "driftlock-unicode"],
    bytesMax: 3000,
  },
  {
    name: REPLICA_PART,
    entry: "firmware/espruino/driftlock-replica.ts",
    needs: ["driftlock-values"],
    bytesMax: 6000,
  },
  {
    name: "driftlock-order",
    importPath: "driftlock/board/order",
    entry: "firmware/espruino/driftlock-order.ts",
    needs: ["driftlock", ...ORDER_PARTS],
    bytesMax: 4500,
  },
  {
    name: "driftlock-group",
    importPath: "driftlock/board/group",
    entry: "firmware/espruino/driftlock-group.ts",
    needs: ["driftlock-order"],
    bytesMax: 7500,
  },
  {
    name: "driftlock-peer",
    importPath: "driftlock/board/peer",
    entry: "firmware/espruino/driftlock-peer.ts",
    needs: [...MQTT_PARTS, JOINING_PART, ALARMS_PART],
    bytesMax: 6000,
  },
  {
    name: "driftlock-pins",
    importPath: "driftlock/board/pins",
    entry: "firmware/espruino/driftlock-pins.ts",
    // It takes either clock.
    needs: [],
    bytesMax: 4000,
  },
  {
    name: CALENDAR_MODULE,
    importPath: "driftlock/board/calendar",
    entry: "firmware/espruino/driftlock-calendar.ts",
    needs: [],
    bytesMax: 2200,
  },
  {
    name: "driftlock-outbox",
    importPath: "driftlock/board/outbox",
    entry: "firmware/espruino/driftlock-outbox.ts",
    needs: ["driftlock"],
    bytesMax: 4200,
  },
  {
    name: "driftlock-snapshot",
    importPath: "driftlock/board/snapshot",
    entry: "firmware/espruino/driftlock-snapshot.ts",
    needs: ["driftlock-group"],
    bytesMax: 4000,
  },
  {
    name: "driftlock-mutex",
    importPath: "driftlock/board/mutex",
    entry: "firmware/espruino/driftlock-mutex.ts",
    needs: ["driftlock-order"],
    bytesMax: 4500,
  },
  { name: ESP32_PART, entry: "firmware/espruino/driftlock-esp32.ts", needs: [], bytesMax: 2000 },
  { name: ERAS_PART, entry: "firmware/espruino/driftlock-eras.ts", needs: [], bytesMax: 700 },
  { name: EDGES_PART, entry: "firmware/espruino/driftlock-edges.ts", needs: [], bytesMax: 400 },
  { name: SLEEP_PART, entry: "firmware/espruino/driftlock-sleep.ts", needs: [], bytesMax: 700 },
  { name: DATE_PART, entry: "firmware/espruino/driftlock-date.ts", needs: [], bytesMax: 800 },
  ...UPDATER_MODULES,
];

/** Order's part for other eras costs memory, so it goes only with an app that can make use of it. */
export function withErasPart(modules: string[], code: string): string[] {
  const isWanted = modules.includes("driftlock-order") && code.includes("compareTime");
  return isWanted ? [...new Set([...modules, ERAS_PART])] : modules;
}

/** Some boards' Storage has no room for replicas beside a lock, so they go only with an app that names them. */
export function withReplicaPart(modules: string[], code: string): string[] {
  const isWanted = modules.includes("driftlock-group") && code.includes("replicate");
  return isWanted ? [...modules, REPLICA_PART] : modules;
}

export function modulePath(name: string): string {
  return packagePath("dist", "espruino", `${name}.js`);
}

export function loadModule(name: string): string {
  return readBuilt(modulePath(name));
}

/** The named modules and all that they need, dependencies first. */
export function withDependencies(names: Iterable<string>): BoardModule[] {
  const wanted = new Set(names);
  for (const module of BOARD_MODULES.toReversed()) {
    if (wanted.has(module.name)) for (const name of module.needs) wanted.add(name);
  }
  return BOARD_MODULES.filter((module) => wanted.has(module.name));
}
