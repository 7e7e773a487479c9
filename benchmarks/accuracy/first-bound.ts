/** How long a new board waits, from its MQTT connection, for a useful bound. */
import { fileURLToPath } from "node:url";
import { resolveScenario } from "../../sim/scenario/resolve.js";
import { simulate } from "../../sim/campaign/simulate.js";

export const FIRST_BOUND_MS = 10;

/** A wait for each infinitely fast board, on quiet Wi-Fi. It is Infinity for one that never gets there. */
export async function firstBoundWaitsMs(count: number): Promise<number[]> {
  const app = fileURLToPath(new URL("first-bound.app.js", import.meta.url));
  const scenario = await resolveScenario({
    duration: "20s",
    nodes: [
      {
        id: "new",
        count,
        app,
        link: "quiet",
        handlerTime: "0s",
        config: { boundMs: FIRST_BOUND_MS },
      },
    ],
  });
  const loggedMs = new Map<string, number>();
  simulate(scenario, {
    onLog: (record) => {
      if ("text" in record) loggedMs.set(`${record.node} ${record.text}`, record.atMs);
    },
  });
  return scenario.nodes.map(
    ({ id }) => (loggedMs.get(`${id} narrow`) ?? Infinity) - (loggedMs.get(`${id} connected`) ?? 0),
  );
}
