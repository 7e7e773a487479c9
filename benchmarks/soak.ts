/** `npm run bench:soak`: five minutes of three real interpreters, across a gateway restart. */
import { printColumns, printProblems } from "./rig/report.js";
import { judgeSoak } from "./soak/judge.js";
import { BOARDS, recordSoak } from "./soak/record.js";

const DURATION_MS = 300_000;
const DRIFT_ERROR_PPM_MAX = 10;

console.error(`Soaking ${BOARDS.length} interpreters for ${DURATION_MS / 1000} s.`);
const recording = await recordSoak({ boards: BOARDS, durationMs: DURATION_MS });
const { figures, problems } = judgeSoak(recording, DRIFT_ERROR_PPM_MAX);
printColumns(Object.fromEntries(figures.map(({ id, ...rest }) => [id, rest])));
console.log(`With no app, loaded from Storage: ${recording.bareVariables} variables.`);
printProblems(problems);
