/**
 * Gets reports to the gateway through an outage. They go at QoS 1, since a board may take half a
 * minute to learn that its link is dead. Only a few are with the clock at a time, so that they leave
 * its queue to the app. When the rest outgrow `bytesMax`, the oldest stay, and so does the newest, from
 * whose count the gateway learns how many were dropped before it.
 */
import type { ClockLink } from "../clock.js";
import type { CausalPort } from "./port.js";
import { REPORT_BYTES_MAX } from "./wire.js";

/** The share of `bytesMax` after which no more is handed to the clock. */
const SENT_SHARE = 1 / 8;
const RETRY_MS = 2000;
/** The clock's queue also counts the topic, and a little more. */
const OVERHEAD_BYTES = 160;

export function keepReports(
  clock: Pick<ClockLink, "publish">,
  topic: string,
  later: CausalPort["later"],
  bytesMax: number,
): (this: void, text: string) => void {
  const waiting: string[] = [];
  let waitingBytes = 0;
  let sentBytes = 0;
  let isPaused = false;

  /** Apart from the loop, so that each callback has its own `bytes`. */
  const sendFirst = (bytes: number): void => {
    sentBytes += bytes;
    isPaused = !clock.publish(topic, waiting[0], { qos: 1 }, () => {
      sentBytes -= bytes;
      sendSome();
    });
    if (isPaused) {
      later(() => {
        isPaused = false;
        sendSome();
      }, RETRY_MS);
    } else {
      waiting.shift();
      waitingBytes -= bytes;
    }
  };
  const sendSome = (): void => {
    while (!isPaused && waiting.length > 0 && sentBytes <= bytesMax * SENT_SHARE) {
      sendFirst(waiting[0].length);
    }
  };

  return (text) => {
    // Neither the clock nor the gateway would ever take it, and it would hold up the rest.
    if (text.length > Math.min(bytesMax - OVERHEAD_BYTES, REPORT_BYTES_MAX)) return;
    while (waitingBytes + text.length > bytesMax) waitingBytes -= (waiting.pop() as string).length;
    waiting.push(text);
    waitingBytes += text.length;
    sendSome();
  };
}
