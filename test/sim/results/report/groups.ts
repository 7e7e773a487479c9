import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadModule } from "../../../../toolchain/install/espruino-modules.js";
import { JOIN } from "../../../firmware/core/group/apps.js";
import { scratchFolder } from "../../../support/scratch.js";

/** A scenario in which boards a and b join the group g, and run `code`. */
export function group(code: string, more = {}, config = {}) {
  const app = join(scratchFolder(), "app.js");
  writeFileSync(app, `${JOIN}\n${code}`);
  return { duration: "30s", nodes: ["a", "b"].map((id) => ({ id, app, config })), ...more };
}

export const BANK = {
  duration: "30s",
  nodes: [{ id: "branch", count: 3, app: "sim/bundled/bank.js", config: { periodMs: 3000 } }],
};

export function cutsLosingMessages() {
  const code = `${loadModule("driftlock-snapshot")};
    (function (attach) {
      exports.attach = function (order, group, getState, onMessage) {
        var api = attach(order, group, getState, onMessage), collect = api.collect;
        api.collect = (fn) => collect((error, cut) => {
          cut.unmatchedSends += cut.inFlight.splice(0, 99).length;
          fn(error, cut);
        });
        return api;
      };
    })(exports.attach);`;
  return { modules: { "driftlock-snapshot": code } };
}
