import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    setupFiles: ["test/support/host-network.ts"],
    // Many suites mostly wait on real sockets and timers.
    maxWorkers: Math.max(4, availableParallelism()),
    // These only end a hung test. No test asserts on speed.
    testTimeout: 300_000,
    hookTimeout: 120_000,
  },
});
