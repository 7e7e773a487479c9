/** Bundles the pages, uPlot included, so that they work on a bench with no internet. */
import { type BuildOptions, build } from "esbuild";

const PAGE: BuildOptions = {
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  // Minifying drops the notice that uPlot's licence asks for.
  banner: { js: "/*! Includes uPlot, copyright Leon Sorokin, under the MIT licence. */" },
};

await build({
  ...PAGE,
  entryPoints: [
    { in: "web/dashboard/main.ts", out: "dashboard" },
    { in: "web/dashboard/index.html", out: "index" },
    { in: "web/dashboard/icon.svg", out: "icon" },
  ],
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist/web",
});

// sim/results/report/write.ts copies this script and its style into each report.
await build({ ...PAGE, entryPoints: ["web/report/main.ts"], outfile: "dist/report/report.js" });
