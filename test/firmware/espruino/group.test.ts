import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { reported } from "../../../benchmarks/rig/interpreter.js";
import { REALISTIC_ID } from "../../../benchmarks/rig/variables.js";
import { attach, join as joinGroup } from "../../../firmware/client/node.js";
import { packagePath } from "../../../toolchain/package-path.js";
import { eventually } from "../../gateway/rig.js";
import { acquire } from "../client/members.js";
import { startSite } from "../client/site.js";
import { runCommand, userProject } from "../client/user-project.js";
import { describeOnEspruino, startEspruino } from "../../support/espruino.js";

const VARIABLES_MAX = 1250;
const MEMBERS = 8;
/** An ESP8266 has 8 KB, and on a 32-bit build the clock alone takes 5.1 KB. */
const STACK_RATIO_MAX = 8 / 5.1;
const STAT_STACK_FIELD = 27;
const RECOVERY_MS_MAX = 15_000;

interface Turn {
  id: string;
  token: number;
  fromMs: number;
  untilMs: number;
}

/** A stack starts out as zeros, so the last byte that is not shows how deep it has ever been. */
function deepestStackBytes(pid: number): number {
  const [, end] = /^(\w+)-.*\[stack\]/m.exec(readFileSync(`/proc/${pid}/maps`, "utf8"))!;
  const start = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ")[STAT_STACK_FIELD];
  const stack = Buffer.alloc(Number(BigInt(start) - BigInt(`0x${end}`)));
  const memory = openSync(`/proc/${pid}/mem`, "r");
  readSync(memory, stack, 0, stack.length, BigInt(`0x${end}`));
  closeSync(memory);
  return stack.length - stack.findIndex((byte) => byte !== 0);
}

async function startBoard(site: Awaited<ReturnType<typeof startSite>>, id: string, app: string) {
  const folder = userProject({ "app.js": app });
  await runCommand(folder, [
    ...["build", "app.js", "--board", "LINUX", "--id", id, "--out", "out.js"],
    ...["--broker", `mqtt://127.0.0.1:${site.gateway.mqttPort}`, "--data", site.dataDir],
  ]);
  const { child, lines, ended } = startEspruino(readFileSync(join(folder, "out.js"), "utf8"));
  return {
    said: <Value>(tag: string) => reported<Value>({ lines: lines() }, tag),
    complaints: () => lines().filter((line) => /Uncaught|driftlock:|ERROR/.test(line)),
    stackBytes: () => deepestStackBytes(child.pid!),
    kill: () => child.kill("SIGKILL") && ended,
  };
}

describeOnEspruino("groups on the real interpreter, with the real gateway", () => {
  test("three contend, and two go on when the holder is killed", async () => {
    const site = await startSite();
    const app = readFileSync(packagePath("test/firmware/espruino/group-app.js"), "utf8");
    const boards = await Promise.all(["a", "b", "c"].map((id) => startBoard(site, id, app)));
    const [victim, ...survivors] = boards;
    const expectTurns = (some: typeof boards, afterMs: number) =>
      eventually(() => {
        for (const { said } of some) {
          const later = said<Turn>("turn").filter(({ fromMs }) => fromMs > afterMs);
          expect(later.length).toBeGreaterThan(5);
        }
      });
    await expectTurns(boards, 0);
    (await site.login("tester")).client.publish("stick/a", "");
    await eventually(() => expect(victim.said("stuck")).toHaveLength(1));
    const killedMs = Date.now();
    await victim.kill();
    await expectTurns(survivors, killedMs);
    await Promise.all(survivors.map(({ kill }) => kill()));

    const fatal = { ...victim.said<Turn>("stuck")[0], untilMs: killedMs };
    const turns = [fatal, ...boards.flatMap(({ said }) => said<Turn>("turn"))];
    turns.sort((a, b) => a.fromMs - b.fromMs);
    turns.slice(1).forEach((turn, index) => {
      expect(turn.fromMs).toBeGreaterThan(turns[index].untilMs);
      expect(turn.token).toBeGreaterThan(turns[index].token);
    });
    const waitMs = turns[turns.indexOf(fatal) + 1].fromMs - killedMs;
    console.log(`The next grant came ${Math.round(waitMs)} ms after the kill`);
    // Had the victim only been cut off, it would have held the lock for most of its lease.
    expect(waitMs).toBeGreaterThan(7000);
    expect(waitMs).toBeLessThan(RECOVERY_MS_MAX);

    // One command a turn, so every replica's states follow from the tokens alone.
    let digest = 0;
    const states = turns
      .filter((turn) => turn !== fatal)
      .map(({ token }, index) => {
        digest = (digest * 31 + (token % 1000)) % 1000003;
        return { count: index + 1, digest };
      });
    for (const board of boards) {
      const seen = board.said<{ count: number }>("state").filter((s) => s.count <= states.length);
      expect(seen.length).toBeGreaterThan(5);
      expect(seen).toEqual(states.slice(seen[0].count - 1, seen.at(-1)!.count));
      if (board !== victim) expect(seen.at(-1)!.count).toBeGreaterThanOrEqual(states.length - 1);
      expect(board.complaints()).toEqual([]);
    }
  });

  test.runIf(process.platform === "linux")("a lock fits an ESP8266's stack", async () => {
    const site = await startSite();
    const clock = `var clock = require("driftlock").connect();
      clock.on("sync", function () { print("synced", 1); });`;
    const [alone, holder] = await Promise.all([
      startBoard(site, "alone", clock),
      startBoard(
        site,
        "holder",
        `${clock} require("driftlock-group").join(require("driftlock-order").attach(clock), "room")
          .lock("prop", function (grant) { grant.release(); print("released", 1); });`,
      ),
    ]);
    await eventually(() =>
      expect([alone.said("synced"), holder.said("synced"), holder.said("released")].flat()).toEqual(
        [1, 1, 1],
      ),
    );
    const ratio = holder.stackBytes() / alone.stackBytes();
    console.log(`A lock takes ${ratio.toFixed(2)} times the clock's stack`);
    expect(ratio).toBeLessThan(STACK_RATIO_MAX);
  });

  test(`with ${MEMBERS} members queued, at most ${VARIABLES_MAX} variables are in use`, async () => {
    const site = await startSite();
    const others = Array.from({ length: MEMBERS - 1 }, (_, index) => {
      // Stamps too large for Espruino to keep inside their names' variables.
      const files = new Map([["driftlock.order0", "[1,5000000]"]]);
      const store = { load: (name: string) => files.get(name), save: files.set.bind(files) };
      return joinGroup(attach(site.start(`greenhouse-vent-0${index}`, { store })), "line1");
    });
    await acquire(others[0], "pump");
    for (const group of others.slice(1)) group.lock("pump", () => {}, { onFail: () => {} });
    // The budget is for no app, so the handler is a built-in and the probe is text.
    const board = await startBoard(
      site,
      REALISTIC_ID,
      `require("driftlock-group")
        .join(require("driftlock-order").attach(require("driftlock").connect()), "line1")
        .lock("pump", print);
      setInterval('print("used",process.memory().usage)', 50);`,
    );
    await eventually(async () => {
      const [{ members, locks }] = await (await site.get("/api/groups")).json();
      expect(members.map(({ status }) => status)).toEqual(Array(MEMBERS).fill("active"));
      expect(locks[0].queue).toHaveLength(MEMBERS - 1);
      expect(await site.rows()).toContainEqual(
        expect.objectContaining({ id: REALISTIC_ID, status: "synced" }),
      );
    });
    // Long enough to take in a renewal.
    const earlier = board.said("used").length;
    await eventually(() => expect(board.said("used").length).toBeGreaterThan(earlier + 50));
    const used = Math.max(...board.said<number>("used").slice(earlier));
    console.log(`Variables with ${MEMBERS} members: ${used}`);
    expect(board.complaints()).toEqual([]);
    expect(used).toBeLessThanOrEqual(VARIABLES_MAX);
  });
});
