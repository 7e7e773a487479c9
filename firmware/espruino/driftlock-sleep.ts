/**
 * The part `driftlock-sleep`, which the build loads first in an app that calls `ESP32.deepSleep`.
 * Espruino takes the microseconds as a 32-bit integer, so a longer sleep is made of several.
 * The boot code runs before Espruino starts the radio, so the wakes between them cost little.
 */

const SLEEP_US_MAX = 2_147_483_647;
/** Each sleep after the first. It is below the limit, so that the first is never tiny. */
const LEG_US = 2_100_000_000;
const DAYS_MAX = 366;
const US_PER_DAY = 86_400_000_000;
/** The number for the timer differs between versions of ESP-IDF, but nothing else wakes these sleeps. */
const WOKEN_BY_RESET = 0;

/** Its format's digit, and a byte for each later sleep, which is filled in without a new copy. */
const LEGS_FILE = "driftlock.sleep";
const FORMAT = "1";
const LEG_AHEAD = "\xff";
const LEG_BEGUN = "-";

const sleepOnce = ESP32.deepSleep;

function resume(): void {
  const legs = require("Storage").read(LEGS_FILE);
  if (!legs) return;
  const next = legs.indexOf(LEG_AHEAD);
  if (legs[0] === FORMAT && next > 0 && ESP32.getWakeupCause() !== WOKEN_BY_RESET) {
    require("Storage").write(LEGS_FILE, LEG_BEGUN, next, legs.length);
    sleepOnce(LEG_US);
  }
  require("Storage").erase(LEGS_FILE);
}

resume();

ESP32.deepSleep = (sleepUs) => {
  if (!(sleepUs > SLEEP_US_MAX)) return sleepOnce(sleepUs);
  if (sleepUs > DAYS_MAX * US_PER_DAY) {
    throw new Error(`driftlock: a sleep lasts at most ${DAYS_MAX} days`);
  }
  const legCount = Math.ceil((sleepUs - SLEEP_US_MAX) / LEG_US);
  require("Storage").write(LEGS_FILE, FORMAT, 0, FORMAT.length + legCount);
  sleepOnce(sleepUs - legCount * LEG_US);
};
