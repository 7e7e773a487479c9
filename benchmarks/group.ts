/** Time to a grant, and commands a second, against the number of members. Boards are infinitely fast. */
import { resolveScenario } from "../sim/scenario/resolve.js";
import { simulate } from "../sim/campaign/simulate.js";

const MEMBER_COUNTS = [2, 3, 4, 8, 12, 16];
/** The app starts its work 10 s into a run of 30. */
const MEASURED_S = 20;

/** The numbers that the boards print, when each does the given work. */
async function measure(count: number, work: string): Promise<number[]> {
  const nodes = [
    { id: "m", count, app: "apps/group.js", handlerTime: "0s", config: { work, count } },
  ];
  const scenario = await resolveScenario({ duration: "30s", nodes }, import.meta.dirname);
  const values: number[] = [];
  const { violations } = simulate(scenario, {
    onLog: (record) => "text" in record && !record.firmware && values.push(Number(record.text)),
  });
  if (violations.length > 0) throw new Error(`${work}: ${JSON.stringify(violations)}`);
  return values;
}

function median(values: number[]): number {
  return Number(values.toSorted((a, b) => a - b)[values.length >> 1].toFixed(1));
}

const rows = [];
for (const count of MEMBER_COUNTS) {
  rows.push({
    members: count,
    "round trip, ms": median(await measure(count, "echo")),
    "free lock, ms": median(await measure(count, "lockInTurn")),
    "contended lock, ms": median(await measure(count, "lock")),
    "commands a second": Math.round((await measure(count, "submit")).length / MEASURED_S),
  });
}
console.table(rows);
