/** The user's input is at fault. The message names the cause, and a command exits 2. */
export class InputError extends Error {
  override readonly name = "InputError";
}

/** The most that one message lists. */
export const PROBLEMS_SHOWN_MAX = 10;
