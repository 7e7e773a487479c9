/** Runs every suite that uses the interpreter and, if all of it passes, records what was built. */
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { startVitest } from "vitest/node";

const RECORD_PATH = "test/interpreter-record.json";
const USES_INTERPRETER = /\b(describeOnEspruino|recordBuilt|testConformance|ESPRUINO_BIN)\b/;
/** Many suites import these for something else. */
const PLUMBING = resolve("test/support/espruino.ts");

function refuse(cause: string): never {
  console.error(`Nothing was recorded: ${cause}`);
  process.exit(1);
}

/** Whether the file does, or a file of the tests that it imports. */
function usesInterpreter(path: string, seen = new Set([PLUMBING])): boolean {
  if (seen.has(path) || !path.startsWith(resolve("test")) || !existsSync(path)) return false;
  seen.add(path);
  const text = readFileSync(path, "utf8");
  const imports = [...text.matchAll(/"(\.[^"]*)\.js"[;)]/g)];
  return (
    USES_INTERPRETER.test(text) ||
    imports.some(([, name]) => usesInterpreter(resolve(dirname(path), `${name}.ts`), seen))
  );
}

const interpreter = process.env.ESPRUINO_BIN;
if (!interpreter) refuse("set ESPRUINO_BIN to the interpreter.");
if (process.argv.length > 2) refuse("the run must be complete, so it takes no arguments.");

const banner = execFileSync(resolve(interpreter), [
  "-e",
  'print("version="+process.version);quit()',
]);
const version =
  /version=(\d\S*)/.exec(String(banner))?.[1] ?? refuse("the interpreter gave no version.");

const files = readdirSync("test", { recursive: true, encoding: "utf8" })
  .map((name) => resolve(join("test", name)))
  .filter((path) => path.endsWith(".test.ts") && usesInterpreter(path));
const vitest = await startVitest("test", files, { watch: false, allowOnly: false });
await vitest.close();

const suites = vitest.state.getTestModules();
const tests = suites.flatMap((suite) => [...suite.children.allTests()]);
const unpassed = tests.filter((test) => test.result().state !== "passed");
if (unpassed.length > 0) refuse(`${unpassed.length} tests failed or were skipped.`);
if (process.exitCode || suites.length < files.length || suites.some((suite) => !suite.ok())) {
  refuse("the run did not end cleanly.");
}

const entries = tests.flatMap((test) => {
  const { built } = test.meta() as { built?: { key: string; hash: string } };
  return built ? [[built.key, built.hash]] : [];
});
const hashes = Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
if (Object.keys(hashes).length < entries.length) refuse("two built texts in a file share a name.");
const record = { format: 1, interpreter: `Espruino ${version}`, hashes };
writeFileSync(RECORD_PATH, `${JSON.stringify(record, null, 2)}\n`);
console.log(`Recorded ${entries.length} built texts in ${RECORD_PATH}.`);
