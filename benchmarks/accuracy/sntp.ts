/** The baseline: a client that sets its clock to each exchange's midpoint, and learns no rate. */
import { createLink } from "../../sim/physics/link.js";
import { Oscillator } from "../../sim/physics/oscillator.js";
import { Random } from "../../sim/physics/random.js";
import type { Scenario } from "../../sim/scenario/types.js";

/** Its error at each second after the warmup, on the oscillator and link of the first node. */
export function* sntpErrorsMs(scenario: Scenario, seed: number): Generator<number> {
  const { durationMs, warmupMs, intervalMs, nodes } = scenario;
  const random = Random.fromSeed(seed).fork(nodes[0].id);
  const oscillator = new Oscillator(nodes[0].oscillator, random.fork("oscillator"));
  const link = createLink(nodes[0].link, random.fork("link"));
  let offsetMs: number | undefined;
  let sampleMs = warmupMs + 1000;
  let sentMs = random.between(0, intervalMs);
  while (sampleMs <= durationMs) {
    const sentRawMs = oscillator.readMsAt(sentMs);
    const stampMs = sentMs + link.delayMs("up", sentMs);
    const arrivedMs = stampMs + link.delayMs("down", stampMs);
    for (; sampleMs <= Math.min(arrivedMs, durationMs); sampleMs += 1000) {
      if (offsetMs !== undefined) yield oscillator.readMsAt(sampleMs) + offsetMs - sampleMs;
    }
    offsetMs = stampMs - (sentRawMs + oscillator.readMsAt(arrivedMs)) / 2;
    sentMs = Math.max(sentMs + intervalMs, arrivedMs);
  }
}
