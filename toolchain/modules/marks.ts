/**
 * What a function asks of the build, it says in the comment above it: `@build MARK`, and after a
 * colon the reason. docs/internals/architecture.md lists the marks.
 */
import { readFileSync } from "node:fs";
import { TIME_PARTS } from "../install/lua-modules.js";

export interface MarkedFunction {
  mark: string;
  name: string;
  /** Of the function's head, from 1. */
  line: number;
}

export const partMark = (part: string): string => part.replace("driftlock-", "part ");

const MARKS = ["unmoved", "copied", "cold", "hot", "resident", ...TIME_PARTS.map(partMark)];

const COMMENT = /^\s*(\/\*|\*|\/\/|--)/;
/** A declaration in TypeScript or Lua, or a method that is an arrow function. */
const FUNCTION_HEAD = /^\s*(?:(?:export |local )?function (?:\w+\.)?(\w+)|(\w+): \(.*=>)/;

/** Throws for a mark that is unknown, or is not on a function. */
export function markedFunctionsIn(path: string): MarkedFunction[] {
  const lines = readFileSync(path, "utf8").split("\n");
  return lines.flatMap((text, index) => {
    const mark = /@build\b([\w ]*)/.exec(text)?.[1].trim();
    if (mark === undefined) return [];
    const refuse = (cause: string): Error =>
      new Error(`${path}:${index + 1}: "@build ${mark}" ${cause}`);
    if (!MARKS.includes(mark)) throw refuse(`is none of: ${MARKS.join(", ")}`);
    const headIndex = lines.findIndex((each, at) => at > index && !COMMENT.test(each));
    const head = FUNCTION_HEAD.exec(lines[headIndex] ?? "");
    if (!head) throw refuse("is not above a function");
    return [{ mark, name: head[1] ?? head[2], line: headIndex + 1 }];
  });
}
