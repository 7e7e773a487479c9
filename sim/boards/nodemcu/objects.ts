/** The parts of Lua's objects, by their addresses. */
import {
  CLOSURE,
  LOCAL,
  type LuaMemory,
  NODE,
  OBJECT,
  PROTO,
  TABLE,
  TYPE,
  UPVALUE,
  VALUE,
} from "./layout.js";
import { BYTES } from "./sizes.js";

export const isString = (memory: LuaMemory, valueAt: number): boolean =>
  memory.word(valueAt + VALUE.type) === TYPE.string;

export function weakModeOf(memory: LuaMemory, metatable: number): string {
  let mode = "";
  forEachEntry(memory, metatable, (key, value) => {
    if (key && memory.value(key) === "__mode") mode = String(memory.value(value));
  });
  return mode;
}

/** Gives the addresses of values. The key is 0 in the array part. */
export function forEachEntry(
  memory: LuaMemory,
  table: number,
  visit: (keyAt: number, valueAt: number) => void,
): void {
  const array = memory.word(table + TABLE.array);
  const arrayEnd = array + memory.word(table + TABLE.arrayLength) * VALUE.bytes;
  for (let at = array; at < arrayEnd; at += VALUE.bytes) visit(0, at);
  const nodes = memory.word(table + TABLE.nodes);
  const nodesEnd = nodes + (NODE.bytes << memory.byte(table + TABLE.nodesLog2));
  for (let at = nodes; at < nodesEnd; at += NODE.bytes) {
    if (memory.word(at + VALUE.type) !== TYPE.nil) visit(at + NODE.key, at);
  }
}

/** Gives 0 for what is no object. It leaves out a function's globals, and names for debugging. */
export function forEachChild(
  memory: LuaMemory,
  object: number,
  visit: (child: number) => void,
): void {
  const type = memory.byte(object + OBJECT.type);
  if (type === TYPE.table) {
    visit(memory.word(object + TABLE.metatable));
    forEachEntry(memory, object, (key, value) => {
      if (key) visit(memory.object(key));
      visit(memory.object(value));
    });
  } else if (type === TYPE.upvalue) {
    visit(memory.object(memory.word(object + UPVALUE.value)));
  } else if (type === TYPE.proto) {
    visit(memory.word(object + PROTO.source));
    for (const at of constantsOf(memory, object)) visit(memory.object(at));
    for (const child of childrenOf(memory, object)) visit(child);
  } else if (type === TYPE.function) {
    const isC = memory.byte(object + CLOSURE.isC);
    if (!isC) visit(memory.word(object + CLOSURE.code));
    for (let index = memory.byte(object + CLOSURE.upvalueCount); index-- > 0; ) {
      if (isC) visit(memory.object(object + CLOSURE.cUpvalues + index * VALUE.bytes));
      else visit(memory.word(object + CLOSURE.upvalues + index * 4));
    }
  }
}

function itemsOf(memory: LuaMemory, vectorAt: number, countAt: number, bytes: number): number[] {
  const items: number[] = [];
  const [first, count] = [memory.word(vectorAt), memory.word(countAt)];
  for (let index = 0; index < count; index++) items.push(first + index * bytes);
  return items;
}

export function constantsOf(memory: LuaMemory, proto: number): number[] {
  return itemsOf(memory, proto + PROTO.constants, proto + PROTO.constantCount, VALUE.bytes);
}

export function childrenOf(memory: LuaMemory, proto: number): number[] {
  const items = itemsOf(memory, proto + PROTO.children, proto + PROTO.childCount, 4);
  return items.map((at) => memory.word(at));
}

export function localsOf(memory: LuaMemory, proto: number): number[] {
  return itemsOf(memory, proto + PROTO.locals, proto + PROTO.localCount, LOCAL.bytes);
}

/** The strings that name its locals and upvalues. */
export function namesOf(memory: LuaMemory, proto: number): number[] {
  const upvalues = itemsOf(memory, proto + PROTO.upvalueNames, proto + PROTO.upvalueNameCount, 4);
  return [...localsOf(memory, proto), ...upvalues].map((at) => memory.word(at));
}

/** NodeMCU packs line numbers: a byte for each run of one line, and one more unless it is the next. */
function packedLinesBytes(memory: LuaMemory, proto: number): number {
  const [lines, count] = [memory.word(proto + PROTO.lines), memory.word(proto + PROTO.lineCount)];
  let [bytes, last] = [count > 0 ? 3 + (count >> 7) : 0, 0];
  for (let index = 0; index < count; index++) {
    const line = memory.word(lines + 4 * index);
    if (line !== last) bytes += line === last + 1 ? 1 : 2;
    last = line;
  }
  return bytes;
}

/** The blocks of a compiled function on a NodeMCU. `size` gives a vector's length from its count. */
export function blocksOf(
  memory: LuaMemory,
  proto: number,
  hasNames: boolean,
  size = (count: number): number => count,
): number[] {
  const lengthAt = (offset: number): number => size(memory.word(proto + offset));
  return [
    BYTES.proto,
    BYTES.instruction * lengthAt(PROTO.codeCount),
    BYTES.value * lengthAt(PROTO.constantCount),
    BYTES.pointer * lengthAt(PROTO.childCount),
    size(packedLinesBytes(memory, proto)),
    hasNames ? BYTES.local * lengthAt(PROTO.localCount) : 0,
    hasNames ? BYTES.pointer * lengthAt(PROTO.upvalueNameCount) : 0,
  ];
}
