import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { defineConfig, type Plugin } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const ROOT = import.meta.dirname;

/**
 * A test's import of the product is given the file in dist/, which Node loads by itself. That is
 * what users run, and a worker loads and optimises it once for all its files. So `vi.mock` cannot
 * reach inside it: spy on an object or a prototype.
 */
const builtProduct: Plugin = {
  name: "built-product",
  enforce: "pre",
  resolveId(path, importer) {
    if (importer === undefined || !/^\..*\.js$/.test(path)) return undefined;
    const source = resolve(dirname(importer), path);
    const built = join(ROOT, "dist", relative(ROOT, source));
    return existsSync(source.replace(/js$/, "ts")) && existsSync(built) ? built : undefined;
  },
};

/** Vitest starts large files first. These are small and long, and would finish alone. */
const LONG_FILES =
  /\/(outside\/cluster|docs\/recipes|campaign\/chaos|nodemcu\/sim|order\/pairs)\.test/;

class LongFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isLong = ({ moduleId }: TestSpecification) => Number(LONG_FILES.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

export default defineConfig({
  plugins: [builtProduct],
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/build-first.ts",
    server: { deps: { external: [/\/dist\/(cli|firmware|gateway|input|sim|toolchain)\//] } },
    isolate: false,
    setupFiles: ["test/support/clean-slate.ts", "test/support/host-network.ts"],
    // Every core is busy, and most code is hot only briefly, so V8's own work must be cheap.
    execArgv: [
      "--max-semi-space-size=64",
      "--single-threaded-gc",
      "--no-flush-bytecode",
      "--max-inlined-bytecode-size-cumulative=200",
      // Optimises later. A V8 that does not know a flag refuses to start.
      ...(process.version.startsWith("v20.") ? ["--interrupt-budget=300000"] : []),
    ],
    sequence: { sequencer: LongFirst },
    // Many suites mostly wait on real sockets and timers.
    maxWorkers: Math.max(5, availableParallelism()),
    // These only end a hung test. No test asserts on speed.
    testTimeout: 300_000,
    hookTimeout: 120_000,
  },
});
