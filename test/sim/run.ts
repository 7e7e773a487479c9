import { loadModule } from "../../toolchain/install/espruino-modules.js";
import type { LogRecord, RunResult } from "../../sim/results/result.js";
import { resolveScenario } from "../../sim/scenario/resolve.js";
import { type RunOptions, simulate } from "../../sim/campaign/simulate.js";

export const START_MS = Date.UTC(2030, 0);
/** The simulated host is synchronised, so an era is its date, in milliseconds from 2025. */
export const FIRST_ERA = START_MS - Date.UTC(2025, 0);
export const CONNECT = 'var clock = require("driftlock").connect();';

export interface Run extends RunResult {
  /** With `atMs` counted from the start of the run. */
  log: (LogRecord & { text?: string; pin?: string; value?: number; payload?: string })[];
  texts: string[];
  broken: string[];
}

interface Written {
  /** `code` and `stubCode` are an app and stubs that skip the build and its checks. */
  nodes?: ({ code?: string; stubCode?: string } & Record<string, unknown>)[];
  interpreter?: string;
  [key: string]: unknown;
}

/** Spread into a node, it gives the board its profile's speed. */
export const AT_SPEED = { handlerTime: undefined };

/** Boards are infinitely fast unless a node says otherwise, so that a test can name exact instants. */
export async function run(written: Written, options?: RunOptions): Promise<Run> {
  const { nodes = [{}], interpreter, ...rest } = written;
  const entries = nodes.map(({ code, stubCode, ...node }, index) => ({
    node: { id: "abcdefgh"[index], handlerTime: "0s", ...node },
    app: code && { path: "app.js", code, sourceMap: "", modules: [] },
    stubs: stubCode && { path: "stubs.js", code: stubCode, sourceMap: "", modules: [] },
  }));
  const scenario = await resolveScenario({
    duration: "10s",
    start: new Date(START_MS).toISOString(),
    nodes: entries.map(({ node }) => node),
    ...rest,
  });
  for (const node of scenario.nodes) {
    const entry = entries.find((each) => node.id.startsWith(each.node.id));
    if (entry?.app) node.app = entry.app;
    if (entry?.stubs) node.stubs = entry.stubs;
  }
  const log: Run["log"] = [];
  const onLog = (record: LogRecord) => log.push({ ...record, atMs: record.atMs - START_MS });
  const result = simulate({ ...scenario, interpreter }, { wantsPeak: false, ...options, onLog });
  const texts = log.flatMap((record) => (record.firmware ? [] : (record.text ?? [])));
  return { ...result, log, texts, broken: result.violations.map(({ promise }) => promise) };
}

/** The same, with each board's peak of memory, which takes time to find. */
export const runWithPeak: typeof run = (written, options) =>
  run(written, { wantsPeak: true, ...options });

/** The real firmware, with `edit` run on each new `clock`. `real` holds its own methods. */
export function sabotaged(edit: string): RunOptions {
  const driftlock = `${loadModule("driftlock")};
    (function (connect) {
      exports.connect = function () {
        var clock = connect(), real = Object.assign({}, clock);
        ${edit}
        return clock;
      };
    })(exports.connect);`;
  return { modules: { driftlock } };
}

/** An oscillator with no error but the one given. */
export function steady(offsetPpm = 0) {
  const curve = { ppmPerC: 0, ppmPerC2: 0, ppmPerC3: 0 };
  return { offsetPpm, curve, agingPpmPerYear: 0, whiteNoisePpm: 0, randomWalkPpm: 0 };
}
