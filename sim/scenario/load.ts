import { loadYamlFile } from "../../input/yaml-file.js";
import { resolveScenario } from "./resolve.js";
import type { Scenario } from "./types.js";

export function loadScenario(path: string): Promise<Scenario> {
  return loadYamlFile(path, resolveScenario);
}
