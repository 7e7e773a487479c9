/** `driftlock init`: a starter app, its scenario and a bench. */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { packagePath } from "../toolchain/package-path.js";
import { parseFolder } from "./options.js";

const STARTER_FILES = ["app.js", "scenario.yaml", "bench.yaml"];

export function defineInit(command: Command): void {
  command.argument("[folder]", "where to write them", parseFolder, ".").action(init);
}

function init(folder: string): void {
  mkdirSync(folder, { recursive: true });
  for (const name of STARTER_FILES) {
    const text = readFileSync(packagePath("examples", "starter", name), "utf8");
    const path = join(folder, name);
    try {
      writeFileSync(path, text, { flag: "wx" });
      console.log(`Wrote ${path}`);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      console.log(`Kept ${path}, which exists`);
    }
  }
  console.error(`
Test the app:     driftlock sim ${join(folder, "scenario.yaml")}
Find your boards: driftlock ports, and list them in ${join(folder, "bench.yaml")}
Start a gateway:  driftlock gateway
Flash them:       driftlock flash ${join(folder, "bench.yaml")}`);
}
