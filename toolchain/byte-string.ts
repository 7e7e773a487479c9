/**
 * Text for Espruino is spelt in UTF-8 bytes, as `\xNN`. That is the one escape that every build
 * reads alike: `\uNNNN` is cut to its low byte without Unicode support, and with it makes a
 * string whose length is not its size in bytes.
 */

/** One character for each of the text's UTF-8 bytes. */
export function toByteString(text: string): string {
  return Buffer.from(text, "utf8").toString("latin1");
}

/** Spells each byte outside printable ASCII as `\xNN`. */
export function escapeBytes(bytes: string): string {
  return bytes.replace(/[^ -~]/g, spellEveryByte);
}

/** An escape, or a raw byte of a non-ASCII character, which a needless backslash may precede. */
const SOURCE_ESCAPE = /((?:\\u[\da-fA-F]{4})+)|\\u\{([\da-fA-F]{1,6})\}|\\?([\x80-\xff])|\\./gs;
const BYTE_ORDER_MARK = /^\xef\xbb\xbf/;
const CODE_POINT_MAX = 0x10ffff;

/**
 * Source code with its non-ASCII characters and `\u` escapes spelt as bytes. This comes before
 * parsing, after which "é" could not be told from the single byte "\xe9". Lines do not move.
 */
export function spellSourceAsBytes(source: Buffer): string {
  const bytes = source.toString("latin1").replace(BYTE_ORDER_MARK, "");
  return bytes.replace(SOURCE_ESCAPE, (whole, units?: string, point?: string, byte?: string) => {
    if (byte) return escapeBytes(byte);
    const codePoint = Number(`0x${point}`);
    let text = "";
    if (units) text = JSON.parse(`"${units}"`);
    else if (codePoint <= CODE_POINT_MAX) text = String.fromCodePoint(codePoint);
    return text === "" ? whole : spellEveryByte(toByteString(text));
  });
}

function spellEveryByte(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString("hex").replace(/../g, "\\x$&");
}
