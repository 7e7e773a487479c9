import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, relative, resolve } from "node:path";
import { expect, test } from "vitest";
import {
  type MemberMessage,
  NO_REFUSAL,
  type WitnessMessage,
} from "../../../firmware/core/group/wire.js";
import { transpileLua } from "../../../toolchain/app/lua/compile-lua.js";
import { packagePath } from "../../../toolchain/package-path.js";
import { ATTACH, startBoard } from "./rig.js";

const PORT = packagePath("firmware/nodemcu");

/** The port's files as they are written, and the core's as they are compiled, by what requires them. */
function sourceFiles() {
  const files = new Map<string, string>();
  for (const name of readdirSync(PORT).filter((each) => /(?<!^init)\.lua$/.test(each))) {
    const text = readFileSync(resolve(PORT, name), "latin1");
    files.set(name.startsWith("driftlock") ? name : `./${name}`, text);
  }
  const entries = [
    "clock.ts",
    "desk-wire.ts",
    "update/wire.ts",
    "order/order.ts",
    "group/group.ts",
  ];
  for (const [path, text] of transpileLua(entries.map((each) => resolve(PORT, "../core", each)))) {
    // The compiler leaves each import relative to its own file.
    const nameOf = (from: string) => relative(PORT, resolve(dirname(path), from));
    const named = text.replace(/require\("(.+)\.js"\)/g, (_, from) => `require("${nameOf(from)}")`);
    files.set(`${nameOf(basename(path))}.lua`, Buffer.from(named).toString("latin1"));
  }
  return files;
}

const APP = `${ATTACH}
  group = require("driftlock-group").join(order, "site")
  clock.every(5000, function() order.publish("beat", clock.now()) end)
  order.subscribe("news/+", function(data, stamp, topic) print(topic, data) end, { causal = true })
  group.lock("pump", function(grant)
    print("granted", grant.token)
    grant.on("lost", function() print("lost") end)
  end)`;

/** A sync, a causal delivery, a grant, a lost connection and a close. */
function play(files = new Map<string, string>()) {
  const rig = startBoard(APP);
  const stored = rig.board.storage.files;
  for (const [name, text] of files) stored.set(name, text);
  if (files.size > 0) {
    // The one thing that the build mends: the firmware's `floor`, which plain Lua has right.
    stored.set("init.lua", `math.floor = require("./arithmetic").floor ${stored.get("init.lua")}`);
  }
  rig.board.boot();
  rig.runFor(20_000);

  const stamp = { node: "b", lamport: 5, vector: { b: 1 } };
  rig.deliver("news/b", JSON.stringify({ data: "hello", stamp }));
  const lastSent = () => JSON.parse(rig.published("driftlock/member/lua").at(-1)!.payload);
  const answer = (mark: number, logged: number, requests: number[]) => {
    const [format, group, boot, channel, beatMs, , , stamp] = lastSent() as MemberMessage;
    const message: WitnessMessage = [
      format,
      group,
      boot,
      channel,
      mark,
      beatMs,
      logged,
      stamp,
      NO_REFUSAL,
      NO_REFUSAL,
      0,
      requests,
    ];
    rig.deliver("driftlock/witness/lua", JSON.stringify(message));
    rig.runFor(3000);
  };
  answer(1, 0, []);
  answer(3, 1, [1, 3]);

  rig.isDeaf = true;
  rig.runFor(60_000);
  rig.isDeaf = false;
  rig.runFor(30_000);
  rig.board.type('print(clock.status()) clock.close(nil, function() print("closed") end)');
  rig.runFor(15_000);
  const { lines, failures, packets, connectsMs } = rig;
  return { lines, failures, packets, connectsMs };
}

test("the port, run unlinked with plain require, sends what the built modules send", () => {
  const unlinked = play(sourceFiles());
  expect(unlinked.failures).toEqual([]);
  expect(unlinked.lines).toEqual(["news/b\thello", "granted\t3", "lost", "synced", "closed"]);
  expect(unlinked.connectsMs.length).toBeGreaterThan(1);
  expect(unlinked).toEqual(play());
});
