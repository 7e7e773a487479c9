/** The Lua heap that each combination of modules holds on a synced board, for `npm run size`. */
import { filesOf, LUA_MODULES, loadLua } from "../toolchain/install/lua-modules.js";
import type { Size } from "../toolchain/install/sizes.js";
import { World } from "../sim/engine/world.js";
import { resolveScenario } from "../sim/scenario/resolve.js";
import type { LuaBoard } from "../sim/boards/nodemcu/lua-board.js";
import { HEAP_BYTES } from "../sim/boards/nodemcu/sizes.js";

const TIME_HEAP_BYTES_MAX = 20 * 1024;
/** With an alarm and a subscription too, at every moment. */
const TIME_PEAK_BYTES_MAX = HEAP_BYTES - 15 * 1024;
const DELIVERY_PEAK_BYTES_MAX = HEAP_BYTES - 13 * 1024;
const REPLICA_PEAK_BYTES_MAX = HEAP_BYTES - 5 * 1024;

/** A line for each module. */
const APP = [
  'clock = require("driftlock").connect()',
  'order = require("driftlock-order").attach(clock) order.event()',
  'group = require("driftlock-group").join(order, "g")',
];

/** This also loads the parts that stay once an app has used them. */
export const USE_PARTS = `clock.subscribe("a", function() end)
clock.every(10000, function() clock.publish("a", "tick") end)`;

/** Messages wait through the outage, a retained one comes at each connect, and each is answered. */
const USE_DELIVERY = `clock.subscribe("a", function(text) clock.publish("b", text) end)
clock.every(10000, function() clock.publish("a", "tick", { qos = 1, retain = true }) end)`;

const USE_PINS = 'require("driftlock-pins").attach(clock).pulseEvery(1000, 4, 100)';
const USE_OUTBOX = `local outbox = require("driftlock-outbox").open(clock)
clock.every(10000, function(ms) outbox.send("a", ms) end)`;
const USE_CALENDAR = 'require("driftlock-calendar").attach(clock).daily("00:05", function() end)';
/** Each turn with the lock adds a name, and the state soon stays at its limit. */
const USE_REPLICA = `local names = group.replicate("names", require("driftlock-order").list(), function(list, name)
  list[#list + 1] = name
end)
clock.every(5000, function(ms)
  group.lock("pump", function(grant) names.submit("n" .. ms / 5000 % 1000, grant.release) end)
end)`;

/** Every part is needed: for a new connection, a save of the rate, and a boot that finds it. */
const EVENTFUL = {
  duration: "15min",
  faults: [
    { at: "1min", kind: "outage", for: "20s" },
    { at: "14min", kind: "reboot" },
  ],
};

export async function measure(moduleCount: number, usesLfs: boolean, more = ""): Promise<LuaBoard> {
  const scenario = await resolveScenario({
    ...(more ? EVENTFUL : { duration: "1min" }),
    nodes: [{ id: "lua", board: "NODEMCU_LUA" }],
  });
  const code = [...APP.slice(0, moduleCount), more].join("\n");
  const modules = LUA_MODULES.map(({ name }) => name).filter((name) => code.includes(`"${name}"`));
  scenario.nodes[0].app = { code, modules, path: "app.lua", sourceMap: "" };
  const world = new World(scenario);
  const board = world.nodes[0].board as LuaBoard;
  for (const name of usesLfs ? filesOf(modules) : []) board.lfs.set(name, loadLua(name));
  world.run([]);
  if (board.observeClock()?.status() !== "synced") throw new Error("The Lua board did not sync");
  return board;
}

export async function luaHeapSizes(): Promise<Size[]> {
  const sizes: Size[] = [];
  const add = (name: string, board: LuaBoard, peakBytesMax: number, bytesMax?: number): void => {
    sizes.push(
      { name: `Lua heap from ${name}`, bytes: board.heapBytes, bytesMax },
      {
        name: `Lua heap from ${name}, at the peak`,
        bytes: board.heapPeakBytes ?? NaN,
        bytesMax: peakBytesMax,
      },
    );
  };
  for (const [source, usesLfs] of [
    ["files", false],
    ["LFS", true],
  ] as const) {
    add(`${source}: time`, await measure(1, usesLfs), TIME_PEAK_BYTES_MAX, TIME_HEAP_BYTES_MAX);
    add(
      `${source}: time, an alarm and a subscription`,
      await measure(1, usesLfs, USE_PARTS),
      TIME_PEAK_BYTES_MAX,
    );
    add(
      `${source}: the same at QoS 1, retained and answered`,
      await measure(1, usesLfs, USE_DELIVERY),
      DELIVERY_PEAK_BYTES_MAX,
    );
  }
  add("LFS: time, pins", await measure(1, true, USE_PINS), TIME_PEAK_BYTES_MAX);
  add("LFS: time, calendar", await measure(1, true, USE_CALENDAR), TIME_PEAK_BYTES_MAX);
  add("LFS: time, outbox", await measure(1, true, USE_OUTBOX), TIME_PEAK_BYTES_MAX);
  add("LFS: time, order", await measure(2, true), HEAP_BYTES);
  add("LFS: time, order, group", await measure(3, true), HEAP_BYTES);
  add(
    "LFS: time, order, a lock, a full replica",
    await measure(3, true, USE_REPLICA),
    REPLICA_PEAK_BYTES_MAX,
  );
  return sizes;
}
