/** The core throws text, which is all that a board has room for. */
export function withErrors<Result>(call: () => Result): Result {
  try {
    return call();
  } catch (thrown) {
    throw typeof thrown === "string" ? new TypeError(thrown) : thrown;
  }
}
