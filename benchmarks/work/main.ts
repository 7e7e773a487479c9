/** The simulator's time for a handler, beside the real interpreter's. Exits 1 when they differ too much. */
import { printProblems } from "../rig/report.js";
import { withRig } from "../rig/rig.js";
import { Site } from "../rig/site.js";
import { firmwareSubject, hostSpeed, realUs, shapeSubject, simulatedUs } from "./measure.js";
import { FITTED, UNSEEN } from "./shapes.js";

const FACTOR_MAX = 2;

const rounded = (value: number): number => Number(value.toFixed(2));

await withRig(async (rig) => {
  const site = new Site(rig);
  await site.startGateway();
  const subjects = [
    await firmwareSubject(site, ["exchange"], "100ms"),
    await firmwareSubject(site, ["alarm", "order", "lock", "command"], "16s"),
  ];
  for (const [tag, source] of Object.entries({ ...FITTED, ...UNSEEN })) {
    subjects.push(await shapeSubject(rig, tag, source));
  }
  const speed = await hostSpeed(rig);
  const rows: Record<string, object> = {};
  const problems: string[] = [];
  for (const subject of subjects) {
    const { tags, scripts } = subject;
    const countedUs = simulatedUs(subject);
    const storageUs = await realUs(rig, tags, scripts.inStorage);
    const ramUs = await realUs(rig, tags, scripts.inRam);
    for (const [index, tag] of tags.entries()) {
      const ratio = countedUs[index] / (storageUs[index] * speed);
      rows[tag] = {
        fitted: !(tag in UNSEEN),
        "simulated, ms": rounded(countedUs[index] / 1000),
        "real, ms": rounded((storageUs[index] * speed) / 1000),
        ratio: rounded(ratio),
        "ratio, code in RAM": rounded(countedUs[index] / (ramUs[index] * speed)),
      };
      const isClose = ratio >= 1 / FACTOR_MAX && ratio <= FACTOR_MAX;
      if (!isClose) problems.push(`Missed: ${tag} within a factor of ${FACTOR_MAX}`);
    }
  }
  console.log(
    `Times are a Pico's. This machine runs the reference loop ${speed.toFixed(0)} times faster.`,
  );
  console.table(rows);
  printProblems(problems);
});
