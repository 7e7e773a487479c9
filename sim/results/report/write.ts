import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { packagePath } from "../../../toolchain/package-path.js";
import { condense } from "./condense.js";
import type { ReportRun, RunTotals } from "./runs.js";

/** One HTML file, whose policy lets it load nothing and run only its own script. */
export function writeReport(path: string, runs: ReportRun[], totals?: RunTotals): void {
  const script = readFileSync(packagePath("dist/report/report.js"), "utf8");
  const style = readFileSync(packagePath("dist/report/report.css"), "utf8");
  // With no "<" in it, no text of the user's can end the element or open a comment.
  const data = JSON.stringify(condense(runs, totals)).replaceAll("<", "\\u003c");
  const policy = `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}`;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(
    path,
    `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy}; base-uri 'none'; form-action 'none'">
<title>driftlock report</title>
<style>${style}</style>
</head>
<body>
<noscript><p class="notice">The report needs JavaScript.</p></noscript>
<script id="data" type="application/json">${data}</script>
<script type="module">${script}</script>
</body>
</html>
`,
  );
}

function hashOf(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}
