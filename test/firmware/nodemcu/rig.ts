/** One emulated NodeMCU, with a broker and a time service that a test can bend. Time is virtual. */
import type { Settings } from "../../../firmware/core/api.js";
import type { LuaApp } from "../../../toolchain/install/lua-folder.js";
import { LUA_MODULE_NAMES } from "../../../toolchain/install/lua-modules.js";
import { findProfile } from "../../../toolchain/boards/profiles.js";
import type { Backend, ConnectionListener } from "../../../sim/boards/backend.js";
import { EventQueue, QueuedEvent } from "../../../sim/engine/event-queue.js";
import {
  CONNACK,
  encodePublish,
  encodeSuback,
  type Packet,
  PacketReader,
} from "../../../sim/engine/mqtt.js";
import { LuaBoard, type LuaBoardOptions } from "../../../sim/boards/nodemcu/lua-board.js";
import { Random } from "../../../sim/physics/random.js";

export const PROFILE = findProfile("NODEMCU_LUA");
export const EPOCH_MS = Date.UTC(2040, 0);
export const WRAP_MS = 2 ** 31 / 1000;
export const CONNECT = 'clock = require("driftlock").connect() ';
export const ATTACH = `${CONNECT} json = require("driftlock-order") order = json.attach(clock) `;

export const SETTINGS: Settings = {
  id: "lua",
  broker: "mqtt://gateway:1883",
  prefix: "driftlock",
  rating: PROFILE.rating,
  resolutionMs: 0.001,
  intervalMs: 16_000,
  packetBytesMax: PROFILE.packetBytesMax,
  config: {},
};

export function luaApp(code: string): LuaApp {
  return {
    code,
    modules: LUA_MODULE_NAMES.filter((name) => code.includes(`"${name}"`)),
  };
}

export function startBoard(code = CONNECT, options: Partial<LuaBoardOptions> = {}) {
  const queue = new EventQueue();
  const random = Random.fromSeed(1);
  let ring = () => {};
  const alarm = new QueuedEvent(() => ring());
  let listener: ConnectionListener | undefined;

  function answer(packet: Packet) {
    if (packet.type === "connect") rig.send(CONNACK);
    if (packet.type === "subscribe") {
      rig.send(encodeSuback(packet.packetId, [0]));
      queue.after(1, () => rig.onSubscribe(packet.filters[0]));
    }
    if (packet.type !== "publish" || packet.topic !== "driftlock/sync/lua") return;
    const [, boot, sequence] = packet.payload.split(",");
    const [sentMs, upMs, downMs] = [queue.nowMs, rig.legMs(), rig.legMs()];
    const timeUs = Math.round((EPOCH_MS + sentMs + upMs) * 1000);
    const reply = `1,1,${timeUs},${timeUs},${boot},${sequence}`;
    if (!rig.hasGateway) return;
    queue.after(upMs + downMs, () => {
      rig.deliver("driftlock/time/lua", reply);
      rig.onExchange({ sentMs, arrivedMs: queue.nowMs, reply });
    });
  }

  const backend: Backend = {
    rawMs: () => queue.nowMs,
    setAlarm(atRawMs, fn) {
      ring = fn;
      queue.move(alarm, Math.max(atRawMs, queue.nowMs, rig.blockedUntilMs));
    },
    isBusy: () => queue.nowMs < rig.blockedUntilMs,
    connect(_host, _port, given) {
      const reader = new PacketReader();
      listener = given;
      rig.connectsMs.push(queue.nowMs);
      queue.after(1, () => (rig.isListening ? given.opened() : given.closed("refused")));
      const write = (bytes: string) => {
        for (const packet of reader.read(bytes)) {
          rig.packets.push({ ...packet, atMs: queue.nowMs });
          if (!rig.isDeaf) answer(packet);
        }
      };
      return { write, end() {}, abandon() {} };
    },
    sleep: (sleepMs) => queue.after(sleepMs + 100, () => board.boot()),
    log: (text) => void rig.lines.push(text),
    fail: (message) => void rig.failures.push(message),
    outOfMemory: (message) => void rig.failures.push(message),
    setPowerSave: (isOn) => void (rig.isPowerSaving = isOn),
  };
  const board = new LuaBoard(
    {
      profile: PROFILE,
      settings: SETTINGS,
      app: luaApp(code),
      random: () => random.next(),
      ...options,
    },
    backend,
  );
  const rig = {
    board,
    queue,
    lines: [] as string[],
    failures: [] as string[],
    packets: [] as (Packet & { atMs: number })[],
    connectsMs: [] as number[],
    isListening: true,
    isDeaf: false,
    hasGateway: true,
    isPowerSaving: false,
    blockedUntilMs: 0,
    legMs: () => 2,
    /** Called just after each answer, when retained messages would come. */
    onSubscribe: (() => {}) as (filter: string) => void,
    onExchange: (() => {}) as (exchange: {
      sentMs: number;
      arrivedMs: number;
      reply: string;
    }) => void,
    send: (bytes: string, to = listener) => queue.after(1, () => to?.received(bytes)),
    deliver: (topic: string, payload: string) =>
      listener?.received(encodePublish({ topic, payload, retain: false }, false)),
    runFor: (durationMs: number) => queue.runUntil(queue.nowMs + durationMs),
    /** What a line typed at the console prints. */
    evaluate(expression: string) {
      const from = rig.lines.length;
      board.type(`print(${expression})`);
      return rig.lines.splice(from).join("\n");
    },
    published: (topic: string) =>
      rig.packets.flatMap((packet) =>
        packet.type === "publish" && packet.topic === topic ? [packet] : [],
      ),
    /** The width of the bounds, or NaN if they miss the true time. */
    widthMs() {
      const { earliest = NaN, latest = NaN } = board.observeClock()?.bounds() ?? {};
      const trueMs = EPOCH_MS + queue.nowMs;
      return earliest <= trueMs && trueMs <= latest ? latest - earliest : NaN;
    },
  };
  board.boot();
  return rig;
}

export function syncedBoard(...given: Parameters<typeof startBoard>) {
  const rig = startBoard(...given);
  rig.runFor(20_000);
  return rig;
}
