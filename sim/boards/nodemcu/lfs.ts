/**
 * Reads an image that `luac.cross -f` made, with the checks and the words of the firmware's
 * app/lua/lflash.c. The image is the firmware's own objects, and an address in it counts words.
 */
import { gunzipSync } from "node:zlib";
import { LFS_HEADER, LFS_SIGNATURE } from "../../../toolchain/install/lfs-image.js";
import { toNodemcuBytecode } from "../../../toolchain/install/lua-bytecode.js";
import { TYPE } from "./layout.js";
import { BYTES } from "./sizes.js";

/** What the manual asks a firmware to be built with. */
export const LFS_BYTES = 0x20000;
/** The buffers in which a reload unpacks the image. */
export const RELOAD_HEAP_BYTES = 23_000;

const VERSION_MASK = 0xf00;
const PACKED_MASK = 0x4;
const FUNCTION = {
  constants: 8,
  code: 12,
  children: 16,
  source: 32,
  constantCount: 40,
  codeCount: 44,
  childCount: 48,
  lines: 56,
  counts: 68,
};
const STRING = { length: 12, text: 16 };
const VALUE_TYPE_AT = 8;
const DUMP_HEADER = "\x1bLuaQ\0\x01\x04\x04\x04\x08\0";

/** Each module's bytecode by its name, or why the firmware would refuse the image. */
export function readLfsImage(file: string, lfsBytes: number): Map<string, string> | string {
  let image: Buffer;
  try {
    image = gunzipSync(Buffer.from(file, "latin1"));
  } catch {
    return "read error on LFS image file";
  }
  const wrongBits = image.readUInt32LE(LFS_HEADER.signature) ^ LFS_SIGNATURE;
  if (wrongBits & VERSION_MASK) return "Incorrect LFS header version";
  if (wrongBits & PACKED_MASK) return "Incorrect LFS build type";
  if (wrongBits) return "incorrect LFS header signature";
  if (image.readUInt32LE(LFS_HEADER.regionBytes) > lfsBytes) {
    return "LFS Image too big for configured LFS region";
  }
  return modulesOf(image);
}

function modulesOf(image: Buffer): Map<string, string> {
  const follow = (at: number): number => BYTES.pointer * image.readUInt32LE(at);
  const copy = (at: number, bytes: number): string => image.toString("latin1", at, at + bytes);
  const textAt = (at: number): string =>
    copy(follow(at) + STRING.text, image.readUInt32LE(follow(at) + STRING.length));
  const listOf = (vectorAt: number, countAt: number, bytes: number): number[] =>
    Array.from({ length: image.readUInt32LE(countAt) }, (_, n) => follow(vectorAt) + n * bytes);
  const constantsOf = (fn: number): number[] =>
    listOf(fn + FUNCTION.constants, fn + FUNCTION.constantCount, BYTES.value);
  const childrenOf = (fn: number): number[] =>
    listOf(fn + FUNCTION.children, fn + FUNCTION.childCount, BYTES.pointer).map(follow);

  function dumpConstant(at: number): string {
    const type = image[at + VALUE_TYPE_AT];
    const bytes = { [TYPE.boolean]: 1, [TYPE.number]: 8 }[type] ?? 0;
    return (
      String.fromCharCode(type) + (type === TYPE.string ? dumpText(textAt(at)) : copy(at, bytes))
    );
  }

  /** As `string.dump` would, with no lines or names. */
  function dump(fn: number): string {
    const code = listOf(fn + FUNCTION.code, fn + FUNCTION.codeCount, BYTES.instruction);
    return [
      dumpText(textAt(fn + FUNCTION.source)),
      copy(fn + FUNCTION.lines, 8),
      copy(fn + FUNCTION.counts, 4),
      dumpList(code.map((at) => copy(at, BYTES.instruction))),
      dumpList(constantsOf(fn).map(dumpConstant)),
      dumpList(childrenOf(fn).map(dump)),
      dumpList([]).repeat(3),
    ].join("");
  }

  // The main function looks a module up. Its first constants are their names.
  const main = follow(LFS_HEADER.mainFunction);
  const names = constantsOf(main);
  return new Map(
    childrenOf(main).map((fn, n) => [textAt(names[n]), toNodemcuBytecode(DUMP_HEADER + dump(fn))]),
  );
}

function dumpList(items: string[]): string {
  const count = Buffer.alloc(4);
  count.writeUInt32LE(items.length);
  return count.toString("latin1") + items.join("");
}

function dumpText(text: string): string {
  return dumpList([...text, "\0"]);
}
