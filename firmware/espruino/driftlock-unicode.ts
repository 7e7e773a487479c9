/** The part `driftlock-unicode`, which `driftlock-values` loads to write text that is not ASCII. */

const ASCII_END = 0x80;
const TAIL_END = 0x40;
const HIGH_SURROGATE = 0xd800;
const LOW_SURROGATE = 0xdc00;
const SURROGATE_COUNT = 0x400;
const PLANE_SIZE = 0x10000;
const CODE_END = 0x110000;

function escapeUnit(unit: number): string {
  return `\\u${(PLANE_SIZE + unit).toString(16).slice(1).toUpperCase()}`;
}

/** A board's text is UTF-8 bytes. It gives nothing for any others. */
exports.quote = (text: string): string | undefined => {
  const bytes = E.toString([text]);
  let json = '"';
  for (let at = 0; at < bytes.length; ) {
    let code = bytes.charCodeAt(at++);
    if (code < ASCII_END) {
      json += JSON.stringify(bytes[at - 1]).slice(1, -1);
      continue;
    }
    if (code < 0xc0 || code >= 0xf8) return undefined;
    let tails = code < 0xe0 ? 1 : code < 0xf0 ? 2 : 3;
    // A lower code has a shorter form.
    const lowest = [0, ASCII_END, 0x800, PLANE_SIZE][tails];
    for (code %= TAIL_END >> tails; tails > 0; tails--) {
      const tail = bytes.charCodeAt(at++) - ASCII_END;
      if (!(tail >= 0 && tail < TAIL_END)) return undefined;
      code = code * TAIL_END + tail;
    }
    const isSurrogate = code >= HIGH_SURROGATE && code < LOW_SURROGATE + SURROGATE_COUNT;
    if (code < lowest || code >= CODE_END || isSurrogate) return undefined;
    if (code >= PLANE_SIZE) {
      json += escapeUnit(HIGH_SURROGATE + Math.floor((code - PLANE_SIZE) / SURROGATE_COUNT));
      code = LOW_SURROGATE + (code % SURROGATE_COUNT);
    }
    json += escapeUnit(code);
  }
  return `${json}"`;
};
