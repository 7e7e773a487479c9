import { median, quantile } from "../rig/statistics.js";
import { VARIABLES_MAX } from "../rig/variables.js";
import type { BoardRecord, Recording } from "./record.js";
import { monotonicAt } from "./truth.js";

export interface BoardFigures {
  id: string;
  ratePpm: number;
  learnedPpm: number;
  answers: number;
  misses: number;
  auditFailures: number;
  backwardSteps: number;
  /** Half-widths: of the bound, and of the span that the truth is known to lie in. */
  boundMedianMs: number;
  truthMedianMs: number;
  /** From the middle of the truth's span. */
  errorP99Ms: number;
  /** Medians while synced, with the app: late in the first era, and late in the last. */
  variablesBefore: number;
  variablesAfter: number;
}

export interface Verdict {
  figures: BoardFigures[];
  /** Each reads `<board>: <what went wrong>`. */
  problems: string[];
}

/**
 * The interpreter keeps 8 for good after its first refused connection. The other 2 are for strings
 * whose length changes with their numbers.
 */
const VARIABLES_GROWTH_MAX = 10;

export function judgeSoak(recording: Recording, driftErrorPpmMax: number): Verdict {
  const figures = recording.boards.map((board) => figuresOf(board, recording));
  const eras = [...recording.eraOffsets.keys()];
  const problems = recording.boards.flatMap((board, index) =>
    problemsOf(board, figures[index], eras, driftErrorPpmMax).map((text) => `${board.id}: ${text}`),
  );
  if (!(recording.bareVariables <= VARIABLES_MAX)) {
    problems.push(`no app: uses ${recording.bareVariables} variables`);
  }
  return { figures, problems };
}

function figuresOf(board: BoardRecord, { wallOffset, eraOffsets }: Recording): BoardFigures {
  const answers = board.readings.flatMap(({ stampUs, answer }) => {
    if (!answer) return [];
    const era = eraOffsets.get(answer.era);
    if (!era) throw new Error(`${board.id} named era ${answer.era}, which was never measured.`);
    const at = monotonicAt(stampUs / 1000, board, board.started, wallOffset);
    const fromMs = at.fromMs + era.fromMs;
    const untilMs = at.untilMs + era.untilMs;
    return {
      isMiss: answer.earliestUs / 1000 > untilMs || answer.latestUs / 1000 < fromMs,
      boundMs: (answer.latestUs - answer.earliestUs) / 2000,
      truthMs: (untilMs - fromMs) / 2,
      errorMs: Math.abs(answer.nowUs / 1000 - (fromMs + untilMs) / 2),
    };
  });
  const [variablesBefore, variablesAfter] = [...eraOffsets.keys()].map((era) => {
    const synced = board.readings.filter(
      ({ status, answer }) => status === "synced" && answer?.era === era,
    );
    return median(synced.slice(synced.length / 2).map(({ variables }) => variables));
  });
  return {
    id: board.id,
    ratePpm: board.ratePpm,
    learnedPpm: board.rows.at(-1)?.driftPpm ?? NaN,
    answers: answers.length,
    misses: answers.filter(({ isMiss }) => isMiss).length,
    auditFailures: board.rows.reduce((sum, row) => sum + row.auditFailures, 0),
    backwardSteps: board.readings.at(-1)?.backwardSteps ?? NaN,
    boundMedianMs: median(answers.map(({ boundMs }) => boundMs)),
    truthMedianMs: median(answers.map(({ truthMs }) => truthMs)),
    errorP99Ms: quantile(
      answers.map(({ errorMs }) => errorMs),
      0.99,
    ),
    variablesBefore,
    variablesAfter,
  };
}

/** Each check says what must hold, so that a missing figure fails it. */
function problemsOf(
  { readings, rows, otherLines }: BoardRecord,
  figures: BoardFigures,
  eras: number[],
  driftErrorPpmMax: number,
): string[] {
  const { misses, answers, learnedPpm, variablesBefore, variablesAfter } = figures;
  const named = readings.flatMap(({ answer }) => answer?.era ?? []);
  const adopted = named.filter((era, index) => era !== named[index - 1]);
  const sinceSync = readings.slice(readings.findIndex(({ answer }) => answer));
  const checks: [holds: boolean, problem: string][] = [
    [misses === 0, `missed the truth in ${misses} of ${answers} bounds`],
    [figures.auditFailures === 0, `failed the audit ${figures.auditFailures} times`],
    [`${rows.map(({ era }) => era)}` === `${eras}`, "was not audited in each era"],
    [figures.backwardSteps === 0, `went back ${figures.backwardSteps} times`],
    [`${adopted}` === `${eras}`, `named the eras ${adopted}, not ${eras}`],
    [sinceSync.every(({ answer }) => answer), "stopped giving bounds"],
    [readings.some(({ status }) => status === "holdover"), "did not notice the outage"],
    [Math.abs(learnedPpm - figures.ratePpm) <= driftErrorPpmMax, `learned ${learnedPpm} ppm`],
    [
      variablesAfter - variablesBefore <= VARIABLES_GROWTH_MAX,
      `grew from ${variablesBefore} to ${variablesAfter} variables`,
    ],
    [otherLines.length === 0, `printed ${otherLines.join(" / ")}`],
  ];
  return checks.filter(([holds]) => !holds).map(([, problem]) => problem);
}
