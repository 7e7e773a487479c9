/** The kinds of value that a scenario or a bench holds, each with the message for a wrong one. */
import { z } from "zod";
import { didYouMean } from "./nearest.js";
import {
  DURATION_HINT,
  DURATION_MS_MAX,
  DURATION_PATTERN,
  formatDuration,
  parseDuration,
} from "./duration.js";

export function describeUnknown(what: string, given: unknown, names: readonly string[]): string {
  const hint = didYouMean(String(given), names) || ` Choose from: ${names.join(", ")}`;
  return `Unknown ${what} ${JSON.stringify(given)}.${hint}`;
}

/** Refuses keys that it does not know. */
export function mapping<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? describeUnknown("key", issue.keys[0], Object.keys(shape))
        : undefined,
  });
}

export function oneOf<const Name extends string>(
  what: string,
  names: readonly Name[],
): z.ZodEnum<{ [Key in Name]: Key }> {
  return z.enum(names, { error: (issue) => describeUnknown(what, issue.input, names) });
}

function expected(hint: string): { error: (issue: { input?: unknown }) => string } {
  return { error: (issue) => `Expected ${hint}, not ${JSON.stringify(issue.input)}` };
}

export function matching(pattern: RegExp, hint: string): z.ZodString {
  return z.string(expected(hint)).regex(pattern, expected(hint));
}

/** Gives milliseconds. Zero needs no unit. */
export function duration(leastMs = 0, mostMs = DURATION_MS_MAX): z.ZodType<number, string | 0> {
  return z
    .union([matching(DURATION_PATTERN, DURATION_HINT), z.literal(0)], expected(DURATION_HINT))
    .transform((text) => (text === 0 ? 0 : parseDuration(text)))
    .pipe(
      z
        .number()
        .min(leastMs, `Must be at least ${formatDuration(leastMs)}`)
        .max(mostMs, `Must be at most ${formatDuration(mostMs)}`),
    );
}

/** One value, or `[low, high]`. */
export function range<Written>(
  end: z.ZodType<number, Written>,
  hint = "a number",
): z.ZodType<number | [number, number], Written | [Written, Written]> {
  const pair = z.tuple([end, end]).refine(([low, high]) => low <= high, "Put the lower end first");
  return z.union([end, pair], expected(`${hint}, or a range [low, high]`));
}

export function presetOr<Preset extends z.ZodType, Keys extends z.ZodType>(
  preset: Preset,
  keys: Keys,
): z.ZodOptional<z.ZodUnion<[Preset, Keys]>> {
  const forms: [Preset, Keys] = [preset, keys];
  return z.union(forms, expected("a preset's name, or keys and values")).optional();
}

export const fraction = z.number().min(0).max(1);
