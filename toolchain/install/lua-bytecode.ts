/**
 * NodeMCU's `.lc` files. Compiling a text takes two to three times the heap of its code, and loading
 * bytecode takes only the code. The format is stock Lua 5.1's, with two vectors aligned to a word
 * (`LoadCode` and `LoadDebug` in the firmware's app/lua/lundump.c).
 */

const HEADER_BYTES = 12;
const WORD_BYTES = 4;
/** Its first and last lines, and four counts of a byte each. */
const SHAPE_BYTES = 12;
const STRING_TYPE = 4;
const VALUE_BYTES_BY_TYPE: Record<number, number> = { 0: 0, 1: 1, 3: 8 };

/** Takes `string.dump` of a 32-bit Lua 5.1, and drops lines and names. Each character is a byte. */
export function toNodemcuBytecode(dump: string): string {
  let at = HEADER_BYTES;
  let body = "";
  const skip = (bytes: number): string => dump.slice(at, (at += bytes));
  const keep = (bytes: number): string => {
    const text = skip(bytes);
    body += text;
    return text;
  };
  const count = (pass: typeof skip): number =>
    Buffer.from(pass(WORD_BYTES), "latin1").readInt32LE();
  const align = (): void => {
    while (body.length % WORD_BYTES !== 0) body += "\0";
  };
  const none = "\0".repeat(WORD_BYTES);

  function copyFunction(): void {
    keep(count(keep) + SHAPE_BYTES);
    const instructionCount = count(keep);
    align();
    keep(WORD_BYTES * instructionCount);
    for (let left = count(keep); left > 0; left--) {
      const type = keep(1).charCodeAt(0);
      keep(type === STRING_TYPE ? count(keep) : VALUE_BYTES_BY_TYPE[type]);
    }
    for (let left = count(keep); left > 0; left--) copyFunction();
    // Lines, locals and upvalues.
    skip(WORD_BYTES * count(skip));
    for (let left = count(skip); left > 0; left--) skip(count(skip) + 2 * WORD_BYTES);
    for (let left = count(skip); left > 0; left--) skip(count(skip));
    body += none;
    align();
    body += none + none;
  }
  copyFunction();
  return dump.slice(0, HEADER_BYTES) + body;
}
