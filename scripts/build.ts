/** Writes dist/. Name steps to run only those: `npm run build -- node web`. */
const STEPS = ["nodemcu", "node", "espruino", "web", "types", "package"];

const chosen = process.argv.length > 2 ? process.argv.slice(2) : STEPS;
for (const step of chosen) {
  if (!STEPS.includes(step)) throw new Error(`No build step "${step}". Steps: ${STEPS.join(", ")}`);
  await import(`./build-${step}.js`);
}

export {};
