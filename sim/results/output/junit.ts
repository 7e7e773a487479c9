import { closeSync, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fragment } from "xmlbuilder2";
import { distinctFailuresOf } from "../failure.js";
import type { RunResult } from "../result.js";

/** JUnit XML, with a test case for each run. The counts come first, so the cases wait on disk. */
export class JunitFile {
  private readonly spool: number;
  private tests = 0;
  private failures = 0;

  constructor(private readonly path: string) {
    const folder = mkdtempSync(join(tmpdir(), "driftlock-junit-"));
    this.spool = openSync(join(folder, "cases.xml"), "w+");
    // The open file outlives its name, and nothing is left however the process ends.
    rmSync(folder, { recursive: true });
  }

  add(name: string, result: RunResult, failureText: string): void {
    const testCase = fragment({ invalidCharReplacement: "\ufffd" }).ele("testcase", {
      classname: literal(name),
      name: `seed ${result.seed}`,
    });
    const [first] = distinctFailuresOf(result);
    if (first) {
      const attributes = { type: first.kind, message: literal(first.text) };
      testCase.ele("failure", attributes).txt(literal(failureText));
      this.failures++;
    }
    this.tests++;
    writeFileSync(this.spool, `${testCase.end()}\n`);
  }

  close(): void {
    const counts = `name="driftlock sim" tests="${this.tests}" failures="${this.failures}" errors="0"`;
    const file = openSync(this.path, "w");
    writeFileSync(file, `<?xml version="1.0" encoding="UTF-8"?>\n`);
    writeFileSync(file, `<testsuites ${counts}>\n<testsuite ${counts}>\n`);
    const chunk = Buffer.alloc(65_536);
    for (let position = 0, length = 1; length > 0; position += length) {
      length = readSync(this.spool, chunk, 0, chunk.length, position);
      writeFileSync(file, chunk.subarray(0, length));
    }
    writeFileSync(file, "</testsuite>\n</testsuites>\n");
    closeSync(file);
    closeSync(this.spool);
  }
}

/** The library leaves alone what looks like an entity, so an app's `&lt;` would turn into `<`. */
function literal(text: string): string {
  return text.replaceAll("&", "&amp;");
}
