/** Each changes what a gateway in this process runs on, until the test ends. */
import { setImmediate as nextTurn } from "node:timers/promises";
import { onTestFinished, vi } from "vitest";
import { hostRawClock } from "../../firmware/client/node-raw-clock.js";
import { GroupFile } from "../../gateway/groups/group-file.js";
import { RowFile } from "../../gateway/sqlite/row-file.js";
import { HistoryWorker } from "../../gateway/history/worker.js";
import { Thread } from "../../gateway/sqlite/thread.js";

const SERVICES = {
  "#group-file": GroupFile,
  "#row-file": RowFile,
  "#history-worker": HistoryWorker,
};

/** Keeps the same SQLite files on the test's thread. Two threads are most of what a start costs. */
export function withoutThreads() {
  const services = new WeakMap<object, object>();
  const spy = vi.spyOn(Thread.prototype, "call");
  spy.mockImplementation(async function (this: Thread<object>, name, ...values) {
    const service = services.get(this) ?? new SERVICES[this.importName]();
    services.set(this, service);
    return service[name](...structuredClone(values));
  });
  onTestFinished(() => spy.mockRestore());
}

/** Stops the host's clocks and all intervals, so that no load can make a lease run out. */
export function stopHostClocks() {
  let [monotonicMs, wallOffsetMs] = [performance.now(), Date.now() - performance.now()];
  const rawOffsetMs = hostRawClock.nowMs() - monotonicMs;
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  // Each reading takes a microsecond, as an era begins by waiting for the wall clock to tick.
  const read = () => (monotonicMs += 0.001);
  const spies = [
    vi.spyOn(performance, "now").mockImplementation(read),
    vi.spyOn(hostRawClock, "nowMs").mockImplementation(() => read() + rawOffsetMs),
    vi.spyOn(Date, "now").mockImplementation(() => Math.floor(read() + wallOffsetMs)),
  ];
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
    vi.useRealTimers();
  });
  return {
    /** Time passes, and the intervals that fall due run to their end. */
    async run(forMs: number) {
      for (let ms = 0; ms < forMs; ms += 50) {
        monotonicMs += 50;
        vi.advanceTimersByTime(50);
        await nextTurn();
      }
    },
    stall: (forMs: number) => void (monotonicMs += forMs),
    /** As on Linux, whose monotonic clock stands still meanwhile. */
    suspend: (forMs: number) => void (wallOffsetMs += forMs),
  };
}
