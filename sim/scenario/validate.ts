import { validate } from "../../firmware/toolchain/input/validate.js";
import { type ParsedScenario, scenarioSchema } from "./schema.js";

export function validateScenario(written: unknown): ParsedScenario {
  return validate(scenarioSchema, written);
}
