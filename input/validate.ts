/** Checks a file's shape, and words zod's findings for someone who is editing the file. */
import type { z } from "zod";
import { PROBLEMS_SHOWN_MAX } from "./input-error.js";
import { type KeyPath, type Problem, ProblemsError } from "./problem.js";

const TYPE_WORDS: Record<string, string> = {
  array: "a list",
  boolean: "true or false",
  int: "a whole number",
  number: "a number",
  object: "keys and values",
  record: "keys and values",
  string: "text",
};

export function validate<Parsed>(schema: z.ZodType<Parsed>, written: unknown): Parsed {
  const parsed = schema.safeParse(written, { error: defaultMessage, reportInput: true });
  if (parsed.success) return parsed.data;
  // A misspelt key is also a missing one, and the misspelling is the cause.
  const isTypo = (issue: z.core.$ZodIssue): number => Number(issue.code === "unrecognized_keys");
  const issues = parsed.error.issues.toSorted((a, b) => isTypo(b) - isTypo(a));
  const problems = issues.flatMap((issue) => problemsOf(issue, [], written));
  throw new ProblemsError(problems.slice(0, PROBLEMS_SHOWN_MAX));
}

function defaultMessage(issue: z.core.$ZodRawIssue): string | undefined {
  const given = describeValue(issue.input);
  switch (issue.code) {
    case "invalid_type":
      return `Expected ${TYPE_WORDS[issue.expected] ?? issue.expected}, not ${given}`;
    case "too_small":
      return issue.origin === "string" ? "Must not be empty" : mustBe("least", issue.minimum);
    case "too_big":
      return mustBe("most", issue.maximum);
    default:
      return undefined;
  }

  function mustBe(side: string, limit: number | bigint): string | undefined {
    return typeof issue.input === "number"
      ? `Must be at ${side} ${limit}, not ${given}`
      : undefined;
  }
}

function describeValue(value: unknown): string {
  if (value === null || value === undefined) return "nothing";
  if (typeof value === "object") return TYPE_WORDS[Array.isArray(value) ? "array" : "object"];
  return typeof value === "string" ? JSON.stringify(value) : String(value);
}

function problemsOf(issue: z.core.$ZodIssue, parent: KeyPath, written: unknown): Problem[] {
  const path = [...parent, ...issue.path];
  if (issue.code === "unrecognized_keys") {
    return [{ path: [...path, issue.keys[0]], message: issue.message }];
  }
  const value = valueAt(written, path);
  if (value === undefined) return [{ path, message: "This key is required" }];
  if (issue.code === "invalid_union" && issue.errors.length > 0) {
    const meant = issue.errors.find((branch) => !branch.some((each) => isOtherForm(each, value)));
    if (meant) return meant.flatMap((each) => problemsOf(each, path, written));
  }
  return [{ path, message: issue.message }];
}

/** Whether a union's branch is for another form of value, such as a preset's name for an object. */
function isOtherForm(issue: z.core.$ZodIssue, value: unknown): boolean {
  if (issue.path.length > 0) return false;
  if (issue.code === "invalid_value")
    return typeof issue.values[0] !== "string" || typeof value === "object";
  return ["invalid_type", "invalid_union", "invalid_format"].includes(issue.code);
}

function valueAt(written: unknown, path: KeyPath): unknown {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown>)?.[key], written);
}
