import { existsSync } from "node:fs";
import type { Command } from "commander";
import { chooseNodes } from "../toolchain/bench/choose.js";
import { loadBench } from "../toolchain/bench/load.js";
import type { Bench } from "../toolchain/bench/types.js";
import { InputError } from "../input/input-error.js";

export const DEFAULT_BENCH = "bench.yaml";

export function isBenchFile(path: string): boolean {
  return /\.(ya?ml|json)$/i.test(path);
}

/** Someone with no file of the default name has probably not made one yet. */
export async function loadBenchArgument(path: string, needsDevices = true): Promise<Bench> {
  if (path !== DEFAULT_BENCH || existsSync(path)) return loadBench(path, { needsDevices });
  throw new InputError(`${path}: No such file. Name your bench, or write one with: driftlock init`);
}

/** The boards that `--only` names, for a command that also takes one app. Flags that are not `allowed` are that app's. */
export async function benchFromFile(
  path: string,
  command: Command,
  { allowed, needsDevices }: { allowed: string[]; needsDevices: boolean },
): Promise<Bench> {
  for (const option of command.options) {
    const name = option.attributeName();
    if (command.getOptionValueSource(name) === "cli" && !allowed.includes(name)) {
      throw new InputError(`${option.long} is for one app. With a bench, set it in ${path}.`);
    }
  }
  const bench = await loadBenchArgument(path, needsDevices);
  return { ...bench, nodes: chooseNodes(bench.nodes, command.opts<{ only?: string[] }>().only) };
}
