/** Builds dist/ for `npm ci`, `npm pack` and an install from git. */
const { npm_command: command, npm_config_ignore_scripts: ignoresScripts } = process.env;

// npm also runs this for a checkout's first `npx driftlock`, and npm 10 for `pack --ignore-scripts`.
// Neither should rewrite a dist/ that may be in use.
if (command !== "exec" && ignoresScripts !== "true") await import("./build.js");

export {};
