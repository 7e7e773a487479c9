/**
 * Installs driftlock as a stranger would, with no compiler, and uses it. All of it happens in a
 * temporary copy of the working tree, or of HEAD with `--head`.
 */
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { isBuiltin } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { reachedCode } from "./package-contents.js";

/** Only ends a wait that will never be over. */
const HUNG_MS = 120_000;
const POLL_MS = 100;
const DEMO_BOARDS = 6;
/** All that is on PATH. With no make, Python or cc, node-gyp can build nothing. */
const PROGRAMS = ["node", "npm", "npx", "sh", "git", "basename", "sed", "uname"];
const FREE_PORTS = "--port 0 --http 0";
const DEVELOPMENT_ONLY =
  /^(benchmarks|docs|scripts|test|web|dist\/toolchain\/modules)\/|\.(csv|map)$|(?<!\.d)\.ts$/;
/** A package that is loaded through `createRequire`, which esbuild does not follow. */
const REQUIRED = /(?:require\d*\(|createRequire\(import\.meta\.url\)\(|GLUE = )"([\w@][^"]*)"/g;

const { values: options } = parseArgs({ options: { head: { type: "boolean" } } });
const scratch = mkdtempSync(join(tmpdir(), "driftlock-install-"));
const stopping = new AbortController();
process.once("exit", () => {
  stopping.abort();
  rmSync(scratch, { recursive: true, force: true });
});
process.once("SIGINT", () => process.exit(1));

const env = {
  ...process.env,
  PATH: newFolder("bin"),
  CC: undefined,
  CXX: undefined,
  MAKE: undefined,
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
};
for (const name of PROGRAMS) {
  const path = execFileSync("which", [name], { encoding: "utf8" }).trim();
  symlinkSync(path, join(env.PATH, name));
}

function newFolder(name: string): string {
  mkdirSync(join(scratch, name));
  return join(scratch, name);
}

/** Throws if the command fails. A path, which may hold spaces, goes in `more`. */
function run(cwd: string, command: string, ...more: string[]): string {
  console.error(`$ ${[command, ...more].join(" ")}`);
  const [program, ...words] = command.split(" ");
  return execFileSync(program, [...words, ...more], { cwd, env, encoding: "utf8", stdio: "pipe" });
}

/** Starts a server, waits until its dashboard shows so many boards synced, and stops it. */
async function serve(cwd: string, command: string, boardCount: number): Promise<void> {
  console.error(`$ ${command}`);
  const [program, ...words] = command.split(" ");
  const child = spawn(program, words, {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  // npm runs the server under a shell, so the signal goes to their group, as Ctrl-C's does.
  const stop = (): void => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, "SIGINT");
  };
  stopping.signal.addEventListener("abort", stop);
  const hung = setTimeout(stop, HUNG_MS);
  try {
    for await (const line of createInterface(child.stdout)) {
      const url = /^Dashboard: (http\S+)/.exec(line)?.[1];
      if (url === undefined) continue;
      clearTimeout(hung);
      assert.match(await (await fetch(url)).text(), /<title>.*driftlock/i);
      assert.equal((await fetch(new URL("dashboard.js", url), { method: "HEAD" })).status, 200);
      return await expectSynced(url, boardCount);
    }
    throw new Error(`"${command}" gave no dashboard.`);
  } finally {
    clearTimeout(hung);
    child.stdout.resume();
    stop();
    await closed;
  }
}

async function expectSynced(url: string, boardCount: number): Promise<void> {
  const expected = Array(boardCount).fill("synced");
  const endMs = performance.now() + HUNG_MS;
  let statuses: string[];
  do {
    await sleep(POLL_MS);
    const response = await fetch(new URL("api/nodes", url));
    statuses = ((await response.json()) as { status: string }[]).map(({ status }) => status);
  } while (!isDeepStrictEqual(statuses, expected) && performance.now() < endMs);
  assert.deepEqual(statuses, expected);
}

function cloneSource(): string {
  const clone = newFolder("clone");
  if (options.head) {
    run(".", "git clone --quiet .", clone);
    return clone;
  }
  const paths = run(".", "git ls-files -z --cached --others --exclude-standard").split("\0");
  for (const path of paths.filter(existsSync)) cpSync(path, join(clone, path));
  run(clone, "git init --quiet");
  run(clone, "git add --all");
  run(clone, "git -c user.name=check -c user.email= commit --quiet --no-gpg-sign --message copy");
  return clone;
}

async function checkInstall(name: string, source: string): Promise<void> {
  const folder = newFolder(name);
  const driftlock = "node_modules/.bin/driftlock";
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  run(folder, "npm install", source);
  checkContents(join(folder, "node_modules/driftlock"));
  // npm would drop this optional package without a word if it needed a compiler.
  run(folder, "node --eval", 'require("serialport")');

  run(folder, "npx --no driftlock init");
  assert.match(run(folder, `${driftlock} sim scenario.yaml --report sim.html`), /^PASS/m);
  run(folder, `${driftlock} sim quiet sleepy-sensor --seeds 2`);
  const build = `${driftlock} build --id lamp --broker mqtt://127.0.0.1:1883 --data data`;
  run(folder, `${build} app.js --board ESP32 --out lamp.js`);
  assert.match(readFileSync(join(folder, "lamp.js"), "latin1"), /digitalPulse/);
  writeFileSync(join(folder, "lua.ts"), 'import { connect } from "driftlock/board"; connect();');
  run(folder, `${build} lua.ts --board NODEMCU_LUA --out lua`);
  assert.ok(existsSync(join(folder, "lua/init.lua")));
  await serve(folder, `${driftlock} gateway --host 127.0.0.1 ${FREE_PORTS} --data data`, 0);
  await serve(folder, `${driftlock} demo ${FREE_PORTS}`, DEMO_BOARDS);
  checkEntryPoints(folder);
}

function checkContents(root: string): void {
  const read = (path: string): string => readFileSync(join(root, path), "utf8");
  const unwanted = readdirSync(root, { recursive: true, encoding: "utf8" }).filter(
    (path) => !path.startsWith("node_modules") && DEVELOPMENT_ONLY.test(path),
  );
  assert.deepEqual(unwanted, []);

  const loaded = Object.entries(reachedCode(root)).flatMap(([path, { imports }]) => [
    ...imports.filter(({ external }) => external).map((each) => each.path),
    ...(read(path).includes("createRequire")
      ? Array.from(read(path).matchAll(REQUIRED), (match) => match[1])
      : []),
  ]);
  const used = loaded
    .filter((name) => !isBuiltin(name))
    .map((name) => name.split("/", name.startsWith("@") ? 2 : 1).join("/"));
  const { dependencies, optionalDependencies } = JSON.parse(read("package.json"));
  const declared = Object.keys({ ...dependencies, ...optionalDependencies });
  assert.deepEqual([...new Set(used)].sort(), declared.sort());
}

function checkEntryPoints(folder: string): void {
  const { exports } = JSON.parse(
    readFileSync(join(folder, "node_modules/driftlock/package.json"), "utf8"),
  );
  const typed = Object.keys(exports).filter((path) => exports[path].types);
  const write = (name: string, paths: string[]): void =>
    writeFileSync(
      join(folder, name),
      paths
        .map((path, index) => `export * as e${index} from "driftlock${path.slice(1)}";`)
        .join(""),
    );
  write("all.js", typed);
  run(folder, "node all.js");
  // Only the simulator may need Node's types.
  write("all.ts", typed);
  write(
    "portable.ts",
    typed.filter((path) => path !== "./sim"),
  );
  run(folder, "npm install --save-dev @types/node@20");
  // Without skipLibCheck, so that a missing declaration is an error and not an `any`.
  const tsc = "npx --no -- tsc --strict --noEmit";
  const bundler = "--module preserve --moduleResolution bundler";
  run(folder, `${tsc} all.ts --types node --module nodenext`);
  run(folder, `${tsc} all.ts --types node ${bundler}`);
  run(folder, `${tsc} portable.ts ${bundler} --customConditions browser`);
}

const clone = cloneSource();
run(clone, "npm ci");
await serve(clone, `npm start -- ${FREE_PORTS}`, DEMO_BOARDS);

const tarball = join(clone, run(clone, "npm pack --silent").trim());
await checkInstall("from-tarball", tarball);
await checkInstall("from-git", `git+file://${clone}`);

const ownTests = newFolder("own-tests");
cpSync(join(clone, "examples/own-tests"), ownTests, { recursive: true });
run(ownTests, "npm install --save-dev", tarball);
run(ownTests, "npm test");

console.log("driftlock installs and works, from a tarball and from git.");
