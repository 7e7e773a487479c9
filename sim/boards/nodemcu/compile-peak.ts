/**
 * What compiling a file takes at its peak on a NodeMCU. Nothing is collected meanwhile, so each
 * function's table of the names and constants that it has met stays to the end. So do the names and
 * lines that `node.stripdebug` then drops.
 */
import type { Census } from "./census.js";
import { type LuaMemory, type LuaValue, PROTO, STRING } from "./layout.js";
import { blocksOf, childrenOf, constantsOf, namesOf } from "./objects.js";
import { blockBytes, BYTES, doubledTo } from "./sizes.js";

const VECTOR_LENGTH_FIRST = 4;
const TOKEN_BYTES_FIRST = 32;

const totalOf = (blocks: number[]): number => blocks.reduce((sum, b) => sum + blockBytes(b), 0);

/** The sizes that a table grows to, as it is given these keys in turn. */
function tableFor(keys: Set<LuaValue>): { arrayLength: number; nodeCount: number } {
  const indexes: number[] = [];
  const countUpTo = (length: number): number => indexes.filter((index) => index <= length).length;
  // The token after a function's end may be read as part of it.
  let [keyCount, arrayLength, nodeCount] = [1, 0, 1];
  for (const key of keys) {
    keyCount++;
    if (Number.isInteger(key) && (key as number) > 0) indexes.push(key as number);
    if (keyCount - countUpTo(arrayLength) <= nodeCount) continue;
    for (let length = 1; length < 2 * indexes.length; length *= 2) {
      if (countUpTo(length) > length / 2) arrayLength = length;
    }
    nodeCount = doubledTo(keyCount - countUpTo(arrayLength));
  }
  return { arrayLength, nodeCount };
}

/** `main` has its names and lines. `census` knows which strings the board has already. */
export function compilePeakBytes(memory: LuaMemory, main: number, census: Census): number {
  let [closedBytes, peakBytes, tokenBytes] = [0, 0, TOKEN_BYTES_FIRST];
  // While a function is open, its vectors have doubled past their lengths. Closing copies each.
  const compile = (proto: number, outerBytes: number): void => {
    const strings = new Set(namesOf(memory, proto));
    const keys = new Set<LuaValue>([...strings].map((name) => memory.text(name)));
    for (const at of constantsOf(memory, proto)) {
      if (memory.object(at)) strings.add(memory.object(at));
      keys.add(memory.value(at));
    }
    const { arrayLength, nodeCount } = tableFor(keys);
    const keysBytes = BYTES.node * nodeCount;
    const open = blocksOf(memory, proto, true, (count) => doubledTo(count, VECTOR_LENGTH_FIRST));
    const closed = blocksOf(memory, proto, true);
    closedBytes += totalOf([BYTES.table, keysBytes, BYTES.value * arrayLength]);
    for (const string of [...strings, memory.word(proto + PROTO.source)]) {
      closedBytes += census.newStringBytes(string);
      tokenBytes = doubledTo(memory.word(string + STRING.length) + 3, tokenBytes);
    }
    const openBytes = outerBytes + totalOf(open);
    for (const child of childrenOf(memory, proto)) compile(child, openBytes);
    const copyBytes = blockBytes(Math.max(keysBytes / 2, ...closed));
    peakBytes = Math.max(peakBytes, closedBytes + openBytes + copyBytes);
    closedBytes += totalOf(closed);
  };
  compile(main, 0);
  return peakBytes + blockBytes(tokenBytes);
}
