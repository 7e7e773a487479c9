/** Runs a scenario on the real firmware, and watches the fleet of the simulator's gateway. */
import { vi } from "vitest";
import { Fleet, type FleetRecorder } from "../../gateway/services/fleet/fleet.js";
import { run } from "../sim/run.js";

export async function watchScenario(scenario: Parameters<typeof run>[0], recorder?: FleetRecorder) {
  /** For each board and diagnosis, as "id kind", the seconds that its row had it. */
  const secondsByFinding: Record<string, number> = {};
  const fleetKinds = new Set<string>();
  const fleets: Fleet[] = [];
  const { recordExchange, sweep } = Fleet.prototype;
  const spies = [
    vi.spyOn(Fleet.prototype, "recordExchange").mockImplementation(function (this: Fleet, ...all) {
      this.recorder = recorder;
      return recordExchange.apply(this, all);
    }),
    vi.spyOn(Fleet.prototype, "sweep").mockImplementation(function (this: Fleet, ...all) {
      sweep.apply(this, all);
      fleets[0] = this;
      for (const { kind } of this.diagnoses.list(true)) fleetKinds.add(kind);
      for (const finding of this.rows().flatMap((row) =>
        row.diagnoses.map((kind) => `${row.id} ${kind}`),
      )) {
        secondsByFinding[finding] = (secondsByFinding[finding] ?? 0) + 1;
      }
    }),
  ];
  const result = await run(scenario).finally(() => spies.forEach((spy) => spy.mockRestore()));
  const findings = Object.keys(secondsByFinding).sort();
  return { result, fleet: fleets[0], findings, secondsByFinding, fleetKinds: [...fleetKinds] };
}
