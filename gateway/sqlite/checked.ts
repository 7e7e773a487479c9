/** SQLite checks its own structure, and not what a row says. So each stored value ends in a CRC. */
import { crc32 } from "node:zlib";

const CHECKSUM_BYTES = 4;

export function seal(content: Buffer): Buffer {
  const sealed = Buffer.concat([content], content.length + CHECKSUM_BYTES);
  sealed.writeUInt32LE(crc32(content), content.length);
  return sealed;
}

export function unseal(sealed: Buffer): Buffer {
  const content = sealed.subarray(0, -CHECKSUM_BYTES);
  if (crc32(content) !== sealed.readUInt32LE(content.length)) {
    throw new Error("a row fails its checksum");
  }
  return content;
}

export function sealJson(value: object): Buffer {
  return seal(Buffer.from(JSON.stringify(value)));
}

export function unsealJson<Value>(sealed: Buffer): Value {
  return JSON.parse(String(unseal(sealed))) as Value;
}
