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
  return bytes.replace(/[^ -~]/g, (byte) => `\\x${Buffer.from(byte, "latin1").toString("hex")}`);
}
