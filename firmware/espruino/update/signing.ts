import { UPDATE_MARK } from "../../core/update/wire.js";
import { BLOCK_BYTES, FORMAT, KEY_FILE } from "./layout.js";

function hash(blockAt: number, data: string | ArrayBuffer): ArrayBuffer {
  const block = require("Storage").read(KEY_FILE, blockAt, BLOCK_BYTES) as string;
  return require("crypto").SHA1(E.toString(block, data as string));
}

/** HMAC-SHA1, in hex. */
export function mac(body: string): string {
  const bytes = new Uint8Array(hash(FORMAT.length + BLOCK_BYTES, hash(FORMAT.length, body)));
  let digits = "";
  for (let at = 0; at < bytes.length; at++) digits += (256 + bytes[at]).toString(16).substr(1);
  return digits;
}

export function signed(body: string): string {
  return UPDATE_MARK + mac(body) + body;
}
