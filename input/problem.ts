import { InputError } from "./input-error.js";

/** The keys and list positions that lead to a value. */
export type KeyPath = readonly PropertyKey[];

export interface Problem {
  path: KeyPath;
  message: string;
}

/** Keeps each problem's path, so that whoever read the file can add its line. */
export class ProblemsError extends InputError {
  constructor(readonly problems: Problem[]) {
    super(problems.map(describeProblem).join("\n"));
  }
}

export function describeProblem({ path, message }: Problem): string {
  const keys = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${String(key)}`));
  return path.length > 0 ? `${keys.join("").slice(1)}: ${message}` : message;
}

export function refuse(path: KeyPath, message: string): never {
  throw new ProblemsError([{ path, message }]);
}

/** Blames bad input that `load` finds on the key that named it. */
export async function blameOn<Value>(
  path: KeyPath,
  load: () => Value | Promise<Value>,
): Promise<Value> {
  try {
    return await load();
  } catch (error) {
    if (error instanceof InputError) refuse(path, error.message);
    throw error;
  }
}
