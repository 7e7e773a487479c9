import { isUtf8 } from "node:buffer";
import { escapeBytes } from "../../toolchain/byte-string.js";

const CONTROL = /[^\P{Cc}\t\n\r]/u;

/** The text that these bytes spell in UTF-8, unless they spell none or it has control characters. */
export function asText(bytes: string): string | undefined {
  const buffer = Buffer.from(bytes, "latin1");
  const text = buffer.toString();
  return isUtf8(buffer) && !CONTROL.test(text) ? text : undefined;
}

/** A topic or a payload for people: text as it is, and other bytes as `\xNN`. */
export function legible(bytes: string): string {
  return asText(bytes) ?? escapeBytes(bytes);
}
