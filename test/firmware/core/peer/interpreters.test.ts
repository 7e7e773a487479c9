/** `driftlock build --sync peer`, and its scripts on real interpreters with a plain broker. */

import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { Aedes } from "aedes";
import { expect, onTestFinished, test, vi } from "vitest";
import { packagePath } from "../../../../toolchain/package-path.js";
import { describeOnEspruino, startEspruino, temporaryFolder } from "../../../support/espruino.js";

const VARIABLES_MAX = 550;
const PATIENTLY = { timeout: 30_000 };

async function build(app: string, id: string, port: number, ...options: string[]) {
  const folder = temporaryFolder({ "app.js": app });
  const command = [
    packagePath("dist/cli/main.js"),
    "build",
    "app.js",
    "--board",
    "LINUX",
    "--id",
    id,
  ];
  const places = ["--broker", `mqtt://127.0.0.1:${port}`, "--out", "out.js", "--data", "data"];
  await promisify(execFile)(process.execPath, [...command, ...places, ...options], { cwd: folder });
  expect(existsSync(join(folder, "data")), "a gateway's secret").toBe(false);
  return readFileSync(join(folder, "out.js"), "utf8");
}

async function startBroker() {
  const aedes = await Aedes.createBroker();
  const server = createServer({ noDelay: true }, aedes.handle).listen(0, "127.0.0.1");
  onTestFinished(() => void aedes.close(() => server.close()));
  await once(server, "listening");
  const publish = (topic: string, payload: string, retain = false) =>
    aedes.publish({ cmd: "publish", topic, payload, retain, qos: 0, dup: false }, () => {});
  return { aedes, publish, port: (server.address() as AddressInfo).port };
}

test("peer options need the mode", async () => {
  await expect(build("", "a", 1, "--neighbours", "b")).rejects.toThrow(/need --sync peer/);
});

describeOnEspruino("on real interpreters", () => {
  test("three boards agree through Aedes, whatever else it sends them", async () => {
    const { aedes, port, publish } = await startBroker();
    // They share the host's clock, so the difference from it shows their skew.
    const app = `var clock = require("driftlock").connect();
      setInterval('print("at", clock.status(), Math.round(clock.now() - getTime() * 1000), process.memory().usage)', 100);`;
    const ids = ["greenhouse-vent-1", "greenhouse-vent-2", "greenhouse-vent-3"];
    const scripts = await Promise.all(
      ids.map((id) => build(app, id, port, "--sync", "peer", "--interval", "200ms")),
    );
    const last = (board: ReturnType<typeof startEspruino>) =>
      board
        .lines()
        .findLast((line) => line.startsWith("at "))
        ?.split(" ") ?? [];
    let disconnects = 0;
    aedes.on("clientDisconnect", () => disconnects++);
    publish("driftlock/peer/ghost", "1,5,500000000,0,0,ghost", true);

    const startedMs = Date.now();
    const boards = [startEspruino(scripts[0])];
    await expect.poll(() => last(boards[0])[1], PATIENTLY).toBe("holdover");
    boards.push(...scripts.slice(1).map((script) => startEspruino(script)));
    for (const text of ["", "1,5,1,0,0,#", "1,5,1,0,0,a+b", "1,5,1,0,0,a\u0000", "{}"])
      publish("driftlock/peer/x", text);
    await expect
      .poll(() => boards.map((board) => last(board)[1]).join(), PATIENTLY)
      .toBe("synced,synced,synced");

    const offsetsMs = () => boards.map((board) => Number(last(board)[2]));
    await expect
      .poll(() => Math.max(...offsetsMs()) - Math.min(...offsetsMs()), PATIENTLY)
      .toBeLessThan(100);
    // The group began when the first board connected, and not 500 s before.
    expect(-offsetsMs()[0]).toBeGreaterThan(startedMs - 100);
    expect(disconnects).toBe(0);
    // The budget is for boards at rest. Bytes that wait in a socket take variables too.
    await vi.waitFor(() => {
      const variables = Math.max(...boards.map((board) => Number(last(board)[3])));
      expect(variables).toBeLessThanOrEqual(VARIABLES_MAX);
      console.log(`driftlock-peer uses ${variables} variables with two neighbours`);
    }, PATIENTLY);
  });
});
