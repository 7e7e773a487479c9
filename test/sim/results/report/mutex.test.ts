import { join } from "node:path";
import { expect, test } from "vitest";
import { Exhibits } from "../../../../sim/campaign/exhibits.js";
import { type RunOptions, simulate } from "../../../../sim/campaign/simulate.js";
import { Recorder } from "../../../../sim/results/report/index.js";
import type { Step } from "../../../../sim/results/report/mutex/steps.js";
import type { Failure } from "../../../../sim/results/report/part.js";
import { loadScenario } from "../../../../sim/scenario/load.js";
import { resolveScenario } from "../../../../sim/scenario/resolve.js";
import type { Scenario } from "../../../../sim/scenario/types.js";
import { packagePath } from "../../../../toolchain/package-path.js";
import { describeOnEspruino } from "../../../support/espruino.js";
import { sabotagedBuild, type Wrap } from "../../../support/sabotage.js";
import { scratchFolder } from "../../../support/scratch.js";
import { interpreter } from "../../boards/interpreter/engines.js";

const bundled = await loadScenario(packagePath("sim/bundled/paper-mutex.yaml"));
const varied = await resolveScenario({
  duration: "90s",
  chaos: true,
  nodes: [{ id: "m", count: 3, app: "test/sim/results/report/mutex-app.js" }],
});

function play(scenario: Scenario, options: RunOptions = {}, failures: Failure[] = [], share = 1) {
  const recorder = new Recorder(scenario, failures, share);
  const lines: string[] = [];
  const onLog = (record) => lines.push(JSON.stringify(record));
  const result = simulate(scenario, { ...options, onLog, observe: recorder.observe });
  return { lines, mutexes: recorder.finish(result).parts.mutexes.items };
}

/** Has the core print its own state after a call, if `when` holds. */
function printing(file: string, name: string, parameters: string, when: string): Wrap {
  const state = `[member.topicStem, member.rank, member.order.raise(0),
    member.queue.map((each) => [each.stampedAt, each.rank, each.subject]),
    member.queue.filter((each) => each.isHeld).map((each) => each.stampedAt),
    member.links.map((each) => [each.rank, each.heardStamp])]`;
  const before = `const queue = member.queue, taken = member.links.map((each) => each.takenCount).join(),
    boots = member.links.map((each) => each.boot);`;
  return [
    `mutex/${file}.ts`,
    name,
    parameters,
    `${before} const result = sound(${parameters});
    if (${when}) console.log("CORE" + JSON.stringify(${state}));
    return result;`,
  ];
}

const modules = await sabotagedBuild(
  "driftlock-mutex",
  printing("rules", "requestLock", "port, member, subject, fn, options", "member.queue !== queue"),
  printing("rules", "withdraw", "port, member, request", "true"),
  printing(
    "rules",
    "takeMessage",
    "port, member, link, message",
    "member.links.map((each) => each.takenCount).join() !== taken",
  ),
  printing(
    "receiving",
    "resetLink",
    "port, member, link, boot",
    "boots[member.links.indexOf(link)]",
  ),
);

/** Each member's states as its core printed them are those of the report. Returns the steps. */
function expectTrueQueues(scenario: Scenario, seed: number): Step[] {
  // Room for every step.
  const { lines, mutexes } = play(scenario, { seed, modules, wantsPeak: false }, [], 100);
  const printed = lines
    .map((line) => JSON.parse(line).text)
    .filter((text) => text?.startsWith("CORE"))
    .map((text) => JSON.parse(text.slice(4)));
  for (const { name, ids, steps } of mutexes) {
    for (const member of ids.keys()) {
      const core = printed
        .filter(([stem, rank]) => stem.endsWith(`/${name}/`) && rank === member)
        .map(([, , lamport, queue, held, links]) => ({
          lamport,
          queue,
          held,
          heard: ids.map((_, at) => links.find(([rank]) => rank === at)?.[1] ?? 0),
        }));
      const reported = steps.items
        .filter((step) => step.member === member && !["start", "stop", "enter"].includes(step.kind))
        // The run may end between a step and its line.
        .filter(({ atMs }, at) => at < core.length || atMs < scenario.durationMs - 100)
        .map(({ lamport, queue, held, heard }) => ({ lamport, queue, held, heard }));
      expect(reported, `seed ${seed}, ${name}, ${ids[member]}`).toEqual(core);
    }
  }
  return mutexes.flatMap(({ steps }) => steps.items);
}

test("every member's queue, clock and stamps heard are the core's own, under chaos", () => {
  const steps = [1, 3].flatMap((seed) => expectTrueQueues(varied, seed));
  expect(new Set(steps.map(({ kind }) => kind)).size).toBe(8);
  expect(steps.filter((step) => step.kind === "take" && step.sentIn === undefined)).toEqual([]);
});

describeOnEspruino("on the real interpreter", () => {
  test("the queues are the core's own too", () => {
    const steps = expectTrueQueues({ ...varied, durationMs: 5000, chaos: false, interpreter }, 1);
    expect(steps.length).toBeGreaterThan(30);
  });
});

test("recording moves nothing that the boards do, and leaves the result as it was", () => {
  const scenario = { ...bundled, durationMs: 100_000 };
  const lines: string[] = [];
  const result = simulate(scenario, { onLog: (record) => lines.push(JSON.stringify(record)) });
  expect(play(scenario).lines).toEqual(lines);
  const exhibits = new Exhibits({ report: join(scratchFolder(), "report.html") });
  expect(exhibits.runOnly({ scenario, seeds: { first: scenario.seed } })).toEqual(result);
});

test("a small share keeps the steps around a failure, and each member's state before them", () => {
  const [whole] = play(bundled).mutexes;
  const failure = { name: "exclusion", atMs: 150_000, nodes: ["arm2"] };
  const [part] = play(bundled, {}, [failure], 1 / 12).mutexes;
  const { items } = part.steps;
  const first = whole.steps.items.findIndex(({ serial }) => serial === items[0].serial);
  expect(JSON.stringify(items).length).toBeLessThan(400_000 / 12 + 2);
  expect([items[0].atMs < 145_000, items.at(-1).atMs > 150_000]).toEqual([true, true]);
  expect(items).toEqual(whole.steps.items.slice(first, first + items.length));
  const before = whole.steps.items.slice(0, first);
  expect(part.earlier.toSorted((a, b) => a.member - b.member)).toEqual(
    [0, 1, 2].map((member) => before.findLast((step) => step.member === member)),
  );
});
