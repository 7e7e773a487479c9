/** A worker runs many test files, so each starts by undoing what the one before left. */
import { vi } from "vitest";

vi.useRealTimers().unstubAllGlobals().unstubAllEnvs().resetModules();
