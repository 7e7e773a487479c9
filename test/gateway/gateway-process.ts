import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import type { GatewayOptions } from "../../gateway/gateway.js";
import { clientsOf, LOOPBACK } from "./rig.js";
import { scratchFolder } from "../support/scratch.js";

/** The built gateway in a process of its own, which can be killed and can have its disk filled. */
export async function spawnRig(
  overrides: Partial<GatewayOptions> = {},
  staleMs = 0,
  fileBytesMax = "",
) {
  const dataDir = overrides.dataDir ?? scratchFolder();
  const options = { ...LOOPBACK, dataDir, webRoot: dataDir, ...overrides };
  const script = `import { startGateway } from "./dist/gateway/gateway.js";
    const trueNow = Date.now;
    Date.now = () => trueNow() - ${staleMs};
    console.log(JSON.stringify(await startGateway(${JSON.stringify(options)})));`;
  const [program, ...words] = [
    ...(fileBytesMax === "" ? [] : ["prlimit", `--fsize=${fileBytesMax}:`]),
    ...[process.execPath, "--input-type=module", "-e", script],
  ];
  const child = spawn(program, words, { stdio: ["ignore", "pipe", "inherit"] });
  const closed = once(child, "close");
  async function kill() {
    child.kill("SIGKILL");
    await closed;
  }
  onTestFinished(kill);
  const [line] = await once(createInterface(child.stdout), "line");
  const gateway = JSON.parse(line);
  const limitFiles = (bytes: string) =>
    execFileSync("prlimit", [`--pid=${child.pid}`, `--fsize=${bytes}:`]);
  return { gateway, ...clientsOf(gateway, dataDir), kill, limitFiles };
}
