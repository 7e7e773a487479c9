import { beforeAll, expect, test } from "vitest";
import { judgeSoak } from "../../../benchmarks/soak/judge.js";
import { BOARDS, type Recording, recordSoak } from "../../../benchmarks/soak/record.js";
import { describeOnEspruino } from "../../support/espruino.js";

/** Seconds of exchanges on a busy host teach little. A board that learned nothing still fails. */
const DRIFT_ERROR_PPM_MAX = 200;

describeOnEspruino("three real interpreters, across a gateway restart", () => {
  let recording: Recording;
  beforeAll(async () => {
    recording = await recordSoak({ boards: BOARDS, durationMs: 16_000, interval: "500ms" });
  });

  function problemsAfter(spoil: (copy: Recording) => void) {
    const copy = structuredClone(recording);
    spoil(copy);
    return judgeSoak(copy, DRIFT_ERROR_PPM_MAX).problems.join("\n");
  }

  test("keep their bounds, adopt the new era, learn their rates and hold their memory", () => {
    const { figures, problems } = judgeSoak(recording, DRIFT_ERROR_PPM_MAX);
    expect(problems).toEqual([]);
    for (const board of figures) expect(board.answers).toBeGreaterThan(50);
  });

  test.for([-20, 20])("are caught when the second era's truth is shifted by %d ms", (byMs) => {
    const problems = problemsAfter(({ eraOffsets }) => {
      const offset = [...eraOffsets.values()][1];
      offset.fromMs += byMs;
      offset.untilMs += byMs;
    });
    for (const { id } of BOARDS) expect(problems).toContain(`${id}: missed the truth`);
  });

  test("are caught when memory creeps up", () => {
    const problems = problemsAfter(({ boards }) => {
      for (const [index, reading] of boards[0].readings.entries()) reading.variables += index / 4;
    });
    expect(problems).toContain(`${BOARDS[0].id}: grew`);
  });
});

describeOnEspruino("a real interpreter far outside its rating", () => {
  test("is caught by the soak, and by its own evidence", async () => {
    const boards = [{ id: "runaway", offsetS: 0, ratePpm: 200_000 }];
    const recording = await recordSoak({ boards, durationMs: 2000 });
    expect(judgeSoak(recording, DRIFT_ERROR_PPM_MAX).figures[0].misses).toBeGreaterThan(0);
    expect(recording.boards[0].readings.map(({ status }) => status)).toContain("fault");
  });
});
