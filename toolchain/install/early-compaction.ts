/**
 * A compaction takes 4 KB of stack where Espruino cannot tell how much is left, and an ESP8266 has
 * 8 KB. A write deep in a handler must not be what starts one, so a bare timer makes room first.
 */
import type { BoardProfile } from "../boards/profiles.js";

export const COMPACT_CHECK_MS = 60_000;

export function compactsEarly({ name }: BoardProfile): boolean {
  return name === "ESP8266_4MB";
}

/** An expression. It checks at once too, for a board that sleeps within the minute. */
export const COMPACT_EARLY = `(function(f){f();setInterval(f,${COMPACT_CHECK_MS})})(function(){var s=require("Storage").getStats();if(s.trashBytes>s.freeBytes)require("Storage").compact()})`;
