/** Three nodes of Debian's nats-server on loopback, with the configuration that the manual gives. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { lastingPort } from "../../../benchmarks/rig/lasting-port.js";
import { packagePath } from "../../../toolchain/package-path.js";
import { PATIENTLY, scratchFolder } from "../../support/scratch.js";

const PROGRAM = "/usr/sbin/nats-server";
export const HAS_NATS = existsSync(PROGRAM);
export const GATEWAY_LOGIN = { username: "gateway", password: "secret2" };
export const BOARD_LOGIN = { username: "boards", password: "secret3" };

export type NatsNode = Awaited<ReturnType<typeof startCluster>>[number];

export async function startCluster() {
  const manual = readFileSync(packagePath("docs", "outside-broker.md"), "utf8");
  const template = /```ini\n([^`]*)```/.exec(manual)![1];
  const ports = new Set<number>();
  while (ports.size < 9) ports.add(await lastingPort());
  const [mqttPorts, routePorts, httpPorts] = [0, 3, 6].map((at) => [...ports].slice(at, at + 3));

  const nodes = mqttPorts.map((port, at) => {
    const folder = scratchFolder();
    const settings = template
      .replace("server_name: n1", `server_name: n${at + 1}\nhttp: 127.0.0.1:${httpPorts[at]}`)
      .replace(/"north.*/, (line) => `${line}\n${line.replaceAll("north", "south")}`)
      .replace("/var/lib/nats", JSON.stringify(folder))
      .replace("127.0.0.1:4222", '"127.0.0.1:-1"')
      .replace("0.0.0.0:1883", `127.0.0.1:${port}`)
      .replace("0.0.0.0:6222", `127.0.0.1:${routePorts[at]}`)
      .replace(/n(\d):6222/g, (_, number) => `127.0.0.1:${routePorts[number - 1]}`);
    expect(new Set(settings.match(/[\w.]+(?=:-?\d)/g))).toEqual(new Set(["127.0.0.1"]));
    const path = join(folder, "nats-server.conf");
    writeFileSync(path, settings);

    let child: ChildProcess;
    const start = () => void (child = spawn(PROGRAM, ["-c", path], { stdio: "ignore" }));
    async function kill() {
      if (child.kill("SIGKILL")) await once(child, "close");
    }
    start();
    onTestFinished(kill);
    return {
      port,
      url: `mqtt://127.0.0.1:${port}`,
      start,
      kill,
      freeze: () => void child.kill("SIGSTOP"),
      thaw: () => void child.kill("SIGCONT"),
      /** Its copies of the streams are current, so another node can be spared. */
      untilHealthy: () =>
        vi.waitFor(
          async () => {
            const health = await fetch(`http://127.0.0.1:${httpPorts[at]}/healthz`);
            // A restarted node may call its own reader of retained messages stale for good.
            expect(await health.text()).toMatch(/"ok"|consumer.*rmsgs/);
          },
          { ...PATIENTLY, interval: 500 },
        ),
    };
  });
  for (const node of nodes) await node.untilHealthy();
  return nodes;
}
