/**
 * One board's interpreter, as a process that is talked to through FIFOs and is started afresh at
 * each boot. A run never returns to Node's event loop, so two shells do what needs waiting for.
 * Each acts when its input closes, which happens however the simulator ends.
 */
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../../../toolchain/package-path.js";
import { watched } from "./watchdog.js";

const SWEEPER = 'read -r _; rm -rf "$0"';
/** The interpreter spins on an input that has ended, so its keyboard is a FIFO that never does. */
const KEEPER = `
  ulimit -c 0
  stop() { [ -n "$board" ] && kill -KILL "$board" && wait "$board"; board=; }
  while read -r order; do
    stop
    [ "$order" = start ] || continue
    "$0" start.js 3>from-board 4<to-board <>keyboard >>console 2>&1 &
    board=$!
  done
  stop`;
/** Espruino searches a scope in order, so the busiest come first. */
const SCRIPTS = "link ballast probes events work code modules globals census main".split(" ");

const buffer = Buffer.alloc(65_536);

/** The scripts share one scope, which the board's own code cannot see. Tokens run faster. */
function startScript(): string {
  const texts = SCRIPTS.map((name) =>
    fs.readFileSync(packagePath("sim", "boards", "interpreter", "on-board", `${name}.js`), "utf8"),
  );
  return `E.setFlags({ pretokenise: true });\n(function () {\n${texts.join("")}})();\n`;
}

export class InterpreterProcess {
  private readonly folder = join(tmpdir(), `driftlock-${randomUUID()}`);
  private readonly sweeper: ChildProcess;
  private readonly ordersFd: number;
  private readonly consoleFd: number;
  private link: { fromFd: number; toFd: number } | undefined;

  constructor(readonly path: string) {
    const { folder } = this;
    // Detached, so that Ctrl-C leaves them to finish.
    this.sweeper = spawn("sh", ["-c", SWEEPER, folder], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    fs.mkdirSync(folder, 0o700);
    fs.writeFileSync(join(folder, "start.js"), startScript());
    execFileSync("mkfifo", ["orders", "keyboard", "from-board", "to-board"], { cwd: folder });
    this.consoleFd = this.open("console", "a+");
    // A FIFO opens at once only while it has both ends.
    const [bothFd, inputFd, ordersFd] = ["r+", "r", "w"].map((mode) => this.open("orders", mode));
    spawn("sh", ["-c", KEEPER, path], {
      cwd: folder,
      detached: true,
      stdio: [inputFd, "ignore", "ignore"],
    });
    for (const fd of [bothFd, inputFd]) fs.closeSync(fd);
    this.ordersFd = ordersFd;
  }

  start(): void {
    fs.writeSync(this.ordersFd, "start\n");
    this.link = { fromFd: this.open("from-board", "r"), toFd: this.open("to-board", "w") };
  }

  /** Returns once the interpreter has gone. Its Storage stays. */
  stop(): void {
    const { link } = this;
    if (!link) return;
    this.link = undefined;
    fs.writeSync(this.ordersFd, "stop\n");
    while (fs.readSync(link.fromFd, buffer) > 0);
    for (const fd of [link.fromFd, link.toFd]) fs.closeSync(fd);
  }

  close(): void {
    this.stop();
    for (const fd of [this.ordersFd, this.consoleFd]) fs.closeSync(fd);
    fs.rmSync(this.folder, { recursive: true, force: true });
    this.sweeper.stdin?.destroy();
  }

  /** The length goes first, in a fixed width, since the board can read only by count. */
  write(text: string): void {
    try {
      if (this.link) fs.writeFileSync(this.link.toFd, `${10_000_000 + text.length}${text}`);
    } catch (error) {
      // The next read finds that it has gone.
      if ((error as NodeJS.ErrnoException).code !== "EPIPE") throw error;
    }
  }

  /** Undefined once the interpreter has gone. */
  readLine(): string | undefined {
    const { link } = this;
    let line = "";
    while (!line.endsWith("\n")) {
      const count = link && watched(this.ordersFd, () => fs.readSync(link.fromFd, buffer));
      if (!count) return undefined;
      line += buffer.toString("latin1", 0, count);
    }
    return line;
  }

  /** What it has printed since the last call. */
  takeConsole(): string {
    let text = "";
    for (;;) {
      const count = fs.readSync(this.consoleFd, buffer, 0, buffer.length, text.length);
      if (count === 0) break;
      text += buffer.toString("latin1", 0, count);
    }
    if (text !== "") fs.ftruncateSync(this.consoleFd);
    return text.replaceAll("\r\n", "\n").replace(/\n$/, "");
  }

  private open(name: string, mode: string): number {
    return fs.openSync(join(this.folder, name), mode);
  }
}
