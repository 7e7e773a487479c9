/**
 * CI has no interpreter, so it holds built text to the hashes of the last passing run on one.
 * scripts/record.ts writes them.
 */
import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packagePath } from "../../toolchain/package-path.js";
import { describeOnEspruino, runEspruino } from "./espruino.js";

declare module "vitest" {
  interface TaskMeta {
    built?: { key: string; hash: string };
  }
}

type Build = () => string | Promise<string>;

const RECORD_PATH = packagePath("test/interpreter-record.json");

const HOW_TO_RECORD =
  "Record again, and commit test/interpreter-record.json: ESPRUINO_BIN=/path/to/espruino npm run test:record";

function recordedHash(key: string): string | undefined {
  if (!existsSync(RECORD_PATH)) return undefined;
  return JSON.parse(readFileSync(RECORD_PATH, "utf8")).hashes[key];
}

/** Puts in the record a built text that other tests run on the interpreter. */
export function recordBuilt(name: string, build: Build) {
  const claim = process.env.ESPRUINO_BIN
    ? "is hashed for the record"
    : "is what the interpreter passed";
  test(`${name}: the built text ${claim}`, async ({ task }) => {
    const text = await build();
    const key = `${task.file.name}: ${name}`;
    const hash = createHash("sha256").update(text).digest("hex").slice(0, 32);
    expect(text, "A path would tie the hash to this machine").not.toContain(packagePath());
    task.meta.built = { key, hash };
    if (process.env.ESPRUINO_BIN) return;
    const recorded = recordedHash(key);
    const cause = recorded ? "has changed since it passed on" : "has never passed on";
    expect(hash, `This text ${cause} the interpreter. ${HOW_TO_RECORD}`).toBe(recorded);
  });
}

/** A conformance program: on the interpreter it must print `expected`, and its text is recorded. */
export function testConformance(name: string, build: Build, expected: () => string[]) {
  let built: ReturnType<Build> | undefined;
  const buildOnce = () => (built ??= build());
  recordBuilt(name, buildOnce);
  describeOnEspruino("on the real interpreter", () => {
    test(name, async () => {
      expect(await runEspruino(await buildOnce())).toEqual(expected());
    });
  });
}
