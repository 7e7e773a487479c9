/** A Pico saves flash by summing short series for its angles. Its `atan(1)` is 0.0125 too small. */

const { PI } = Math;
const SINE_TERMS = 10;
const ARCTANGENT_TERMS = 20;

function sin(angle: number): number {
  const positive = angle < 0 ? PI - angle : angle;
  const halfTurns = Math.trunc(positive / PI);
  const rest = positive - halfTurns * PI;
  const x = rest > PI / 2 ? PI - rest : rest;
  let [sum, power, factorial] = [0, x, 1];
  for (let term = 1; term <= SINE_TERMS; term++) {
    sum += power / factorial;
    power *= -(x * x);
    // It has 32 bits, which the later factorials overflow.
    factorial = (factorial * 2 * term * (2 * term + 1)) >>> 0;
  }
  return halfTurns % 2 ? -sum : sum;
}

function atan(x: number): number {
  if (x < 0) return -atan(-x);
  if (x > 1) return PI / 2 - atan(1 / x);
  let [sum, power] = [0, x];
  for (let term = 0; term < ARCTANGENT_TERMS; term++) {
    sum += power / (2 * term + 1);
    power *= -(x * x);
  }
  return sum;
}

function atan2(y: number, x: number): number {
  if (x > 0) return atan(y / x);
  if (x < 0) return atan(y / x) + (y >= 0 ? PI : -PI);
  return ((Math.sign(y) || NaN) * PI) / 2;
}

export const SERIES = { atan, atan2, sin };
