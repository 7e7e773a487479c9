import { readdirSync, readFileSync } from "node:fs";
import { packagePath } from "../../../toolchain/package-path.js";
import { recordBuilt } from "../../support/record.js";

for (const name of readdirSync(packagePath("dist/espruino"))) {
  recordBuilt(name, () => readFileSync(packagePath("dist/espruino", name), "utf8"));
}
