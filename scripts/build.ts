/** Writes dist/, unless it is up to date. Name steps to run only those: `npm run build -- node web`. */
import { isFresh, noteFresh } from "./freshness.js";

const STEPS = ["nodemcu", "node", "espruino", "web", "types", "package"];

const named = process.argv.slice(2);
if (named.length === 0 && isFresh()) {
  console.error("dist/ is up to date.");
} else {
  for (const step of named.length > 0 ? named : STEPS) {
    if (!STEPS.includes(step))
      throw new Error(`No build step "${step}". Steps: ${STEPS.join(", ")}`);
    await import(`./build-${step}.js`);
  }
  // One step runs in a process of its own, and may still fail.
  if (named.length === 0) process.on("exit", (code) => code === 0 && noteFresh());
}
