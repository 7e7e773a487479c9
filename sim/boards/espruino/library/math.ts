/** `Math` and `Number`. */
import { type Callback, isArray, type Members, toFloat, toInteger, toNumber } from "./convert.js";
import { furnish, type Natives, standIn } from "./natives.js";
import { printNumber } from "./numbers.js";
import { SERIES } from "./series.js";

const { abs, ceil, exp, floor, log, PI, trunc } = Math;
const DECIMALS_MAX = 20;
const MULTIPLIED_POWER_MAX = 9;

/** By logarithms, so the root of 64 is just under 8. */
function sqrt(x: number): number {
  return x >= 0 ? exp(log(x) / 2) : NaN;
}

function pow(base: number, power: number): number {
  if (Number.isInteger(power) && power >= 0 && power <= MULTIPLIED_POWER_MAX) {
    let product = 1;
    for (let count = 0; count < power; count++) product *= base;
    return product;
  }
  if (base < 0 && Number.isInteger(power)) return (power % 2 ? -1 : 1) * exp(log(-base) * power);
  return base === 0 && !(power <= 0) ? 0 : exp(log(base) * power);
}

type Functions = Record<string, (x: number, y: number, z: number) => number>;

/** All the functions of angles come from these three. */
function angles({ atan, atan2, sin }: typeof SERIES): Functions {
  const cos = (x: number): number => sin(x + PI / 2);
  const asin = (x: number): number => atan(x / sqrt(1 - x * x));
  return {
    acos: (x) => PI / 2 - asin(x),
    asin,
    atan,
    atan2,
    cos,
    sin,
    tan: (x) => sin(x) / cos(x),
  };
}

function onFloats(functions: Functions): Members {
  const members: Members = {};
  for (const [name, fn] of Object.entries(functions)) {
    members[name] = (x: unknown, y: unknown, z: unknown) => fn(toFloat(x), toFloat(y), toFloat(z));
  }
  return members;
}

/** What a Pico's `Math` has in place of the usual. */
export const PICO_MATH = onFloats(angles(SERIES));

const FUNCTIONS: Functions = {
  ...angles(Math),
  abs,
  ceil,
  clip: (x, low, high) => {
    const raised = x < low ? low : x;
    return raised > high ? high : raised;
  },
  exp,
  floor,
  log,
  pow,
  round: (x) => (x === 0 ? x : trunc(x < 0 ? x - 0.5 : x + 0.5)),
  sign: (x) => (x > 0 ? 1 : 0 - Number(x !== 0)),
  sqrt,
  wrap: (x, size) => (size < 0 ? 0 : (x / size - (trunc(x / size) || 0)) * size),
};

function extreme(choose: typeof Math.max): Callback {
  return (...values) =>
    values.reduce((best: number, each) => choose(best, toFloat(each)), choose());
}

export function installMath(natives: Natives): Members {
  const members: Members = {
    max: extreme(Math.max),
    min: extreme(Math.min),
    ...onFloats(FUNCTIONS),
  };
  furnish(natives, natives.Math, members, "E LN10 LN2 LOG10E LOG2E PI SQRT1_2 SQRT2");
  return { Math: natives.Math };
}

export function installNumber(natives: Natives): Members {
  furnish(
    natives,
    natives.Number.prototype,
    {
      toFixed(this: number, decimals: unknown) {
        return printNumber(this, 10, Math.min(Math.max(toInteger(decimals), 0), DECIMALS_MAX));
      },
    },
    "valueOf",
  );
  const make = (...values: unknown[]): number => {
    const [value] = values;
    if (values.length === 0) return 0;
    if (!isArray(value) || value.length !== 1) return toNumber(value);
    return typeof value[0] === "boolean" ? NaN : toNumber(value[0]);
  };
  const constants = {
    MAX_VALUE: Number.MAX_VALUE,
    MIN_VALUE: 2 ** -1022,
    NEGATIVE_INFINITY: -Infinity,
    NaN,
    POSITIVE_INFINITY: Infinity,
  };
  return { Number: standIn(natives, natives.Number, make, constants) };
}
