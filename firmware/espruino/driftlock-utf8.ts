/**
 * The part `driftlock-utf8`, which order loads for JSON that is not ASCII. A board's text is bytes.
 * Espruino's JSON escapes each of them as if it were a character, and reads an escape as one byte, or
 * on some builds as text of another kind.
 */

const HEX = 16;
const ASCII_END = 0x80;
const BYTE_END = 0x100;
const TAIL_BITS = 6;
const TAIL_END = 0x40;
const HIGH_SURROGATE = 0xd800;
const LOW_SURROGATE = 0xdc00;
const SURROGATE_COUNT = 0x400;
const PLANE_SIZE = 0x10000;
const ESCAPE_LENGTH = 6;

/** Calls `convert` with the code of each `\u` that is not ASCII, and puts its text in its place. */
function mapEscapes(json: string, convert: (code: number) => string): string {
  let mapped = "";
  let from = 0;
  // Two on, so that an escaped backslash is passed over whole.
  for (let at = json.indexOf("\\"); at >= 0; at = json.indexOf("\\", at + 2)) {
    const code = json[at + 1] === "u" ? parseInt(json.substr(at + 2, 4), HEX) : 0;
    if (code >= ASCII_END) {
      mapped += json.substring(from, at) + convert(code);
      from = at + ESCAPE_LENGTH;
    }
  }
  return mapped + json.substr(from);
}

/** Espruino's JSON reads `\x` as a byte on every build. */
function escapeByte(byte: number): string {
  return `\\x${byte.toString(HEX)}`;
}

exports.toBytes = (json: string): string =>
  mapEscapes(json, (code) =>
    code < BYTE_END ? E.toString([code]) : `\\u${(PLANE_SIZE + code).toString(HEX).substr(1)}`,
  );

exports.toEscapes = (json: string, hasCharacters?: boolean): string => {
  // Boards of the first release escape each byte, which shows as a lead byte and then a tail.
  const hasEscapedBytes = !hasCharacters && /\\u00[C-F].\\u00[89AB]/.test(json);
  let planeStart = 0;
  return mapEscapes(json, (code) => {
    if (hasEscapedBytes && code < BYTE_END) return escapeByte(code);
    if (code >= HIGH_SURROGATE && code < LOW_SURROGATE) {
      planeStart = PLANE_SIZE + (code - HIGH_SURROGATE) * SURROGATE_COUNT - LOW_SURROGATE;
      return "";
    }
    code += planeStart;
    planeStart = 0;
    let tail = "";
    let room = TAIL_END;
    for (; code >= room; room >>= 1) {
      tail = escapeByte(ASCII_END + (code % TAIL_END)) + tail;
      code >>= TAIL_BITS;
    }
    return escapeByte(BYTE_END - 2 * room + code) + tail;
  }).replace(/[^\t-\x7f]/g, (byte) => escapeByte(byte.charCodeAt(0)));
};
