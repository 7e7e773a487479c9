/** Bundles the dashboard, uPlot included, so that it works on a bench with no internet. */
import { build } from "esbuild";

await build({
  entryPoints: [
    { in: "web/dashboard/main.ts", out: "dashboard" },
    { in: "web/dashboard/index.html", out: "index" },
    { in: "web/dashboard/icon.svg", out: "icon" },
  ],
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist/web",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  // Minifying drops the notice that uPlot's licence asks for.
  banner: { js: "/*! Includes uPlot, copyright Leon Sorokin, under the MIT licence. */" },
});
