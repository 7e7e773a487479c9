import { fileURLToPath } from "node:url";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";

const app = "gossip-app.js";

export function gossip(rest: object = {}) {
  const nodes = [
    { id: "a", app },
    { id: "b", app, board: "ESP32C3", link: "power-save", handlerTime: "20ms" },
    { id: "c", app, board: "ESPRUINOWIFI", link: "weak-signal" },
    { id: "d", app, board: "PICO_R1_3" },
  ];
  const folder = fileURLToPath(new URL(".", import.meta.url));
  return resolveScenario({ duration: "2min", chaos: true, nodes, ...rest }, folder);
}
