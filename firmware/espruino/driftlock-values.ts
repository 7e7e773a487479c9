/**
 * The part `driftlock-values`: the `Values` of core/values/port.ts.
 *
 * When variables run out, Espruino sets its MEMORY flag and ends the handler, past any `catch`. Now and
 * then it crashes instead, so a step does not start without room. And the end of a `finally` block
 * forgets that the handler was to end, so a step counts only if the flag stayed clear.
 */
import { type Dialect, sizeOf, workOf, writeCanonical } from "../core/values/canonical.js";
import { SAFE_END } from "../core/values/decimal.js";
import type { Outcome, Reducer } from "../core/values/port.js";

/** By `sizeOf`. docs/internals/calibration.md has what a step was measured to take. */
const STEP_BYTES_PER_VARIABLE = 3;
const STEP_VARIABLES_MIN = 200;
/** What the clock, order, a group and a small app take. */
const RESIDENT_VARIABLES = 2000;
const STATE_BYTES_MIN = 400;
/** A state at its limit takes about half of what is left, during a step. */
const STATE_BYTES_PER_VARIABLE = 1.5;
const LINUX_STATE_BYTES_MAX = 160000;

/** Linux's pool grows on demand. */
const hasFixedPool = process.env.BOARD !== "LINUX";

/** Whether Espruino's own JSON gets it right. A pin is a number whose text starts with a letter. */
function isPlain(item: unknown): boolean {
  return typeof item === "number"
    ? Math.floor(item) === item && Math.abs(item) < SAFE_END && `${item}` < ":"
    : typeof item === "string" || item === !!item || item === null;
}

const dialect: Dialect = {
  writeAtOnce(holder, names) {
    // Espruino's JSON leaves this key out.
    if (names && names.indexOf("constructor") >= 0) return undefined;
    const items: unknown[] = names ? Object.values(holder) : (holder as unknown[]);
    const isInOrder = names
      ? JSON.stringify(names) === JSON.stringify(Object.keys(holder))
      : Object.keys(holder).length === items.length;
    if (!isInOrder || !items.every(isPlain)) return undefined;
    const json = JSON.stringify(holder);
    return json.indexOf("\\u") < 0 ? json : undefined;
  },
  quote(text) {
    const json = JSON.stringify(text);
    return json.indexOf("\\u") < 0 ? json : require("driftlock-unicode").quote(text);
  },
  writeFraction: (value) => require("driftlock-fractions").writeFraction(value),
  sortTexts: (texts) => texts.sort(),
  isRecord: (value) => Object.getPrototypeOf(value) === Object.prototype,
};

function fromCanonical(text: string): unknown {
  if (text.indexOf("\\u") >= 0) text = require("driftlock-utf8").toEscapes(text, true);
  return /\d[.e]/.test(text) ? require("driftlock-fractions").parse(text) : JSON.parse(text);
}

function step(reducer: Reducer, stateText: string, commandText: string): Outcome | undefined {
  const size = sizeOf(stateText) + sizeOf(commandText);
  const variables = STEP_VARIABLES_MIN + size / STEP_BYTES_PER_VARIABLE;
  if (hasFixedPool && process.memory().free < variables) return undefined;
  // Reading the flags clears them.
  E.getErrorFlags();
  let outcome: Outcome;
  try {
    let value = fromCanonical(stateText);
    let after = reducer(value as never, fromCanonical(commandText) as never);
    // The old state is freed before the new text is made.
    if (after !== undefined) value = after;
    after = undefined;
    outcome = { text: writeCanonical(dialect, value) };
  } catch (error) {
    outcome = { error };
  }
  return E.getErrorFlags().indexOf("MEMORY") < 0 ? outcome : undefined;
}

exports.toCanonical = (value: unknown): string => writeCanonical(dialect, value);
exports.fromCanonical = fromCanonical;
exports.digest = E.CRC32;
exports.sizeOf = sizeOf;
exports.workOf = workOf;
exports.step = step;
exports.stateBytesMax = hasFixedPool
  ? Math.max(
      STATE_BYTES_MIN,
      Math.floor((process.memory().total - RESIDENT_VARIABLES) * STATE_BYTES_PER_VARIABLE),
    )
  : LINUX_STATE_BYTES_MAX;
