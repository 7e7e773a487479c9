/** Typed arrays, `ArrayBuffer` and `DataView`. */
import { types } from "node:util";
import { notEmulated } from "./gap.js";
import { callbackFor, indexOf, listMethods, sortList } from "./arrays.js";
import {
  holdsFloats,
  integerOr,
  isNumeric,
  type List,
  listOf,
  type Members,
  storeElement,
  toFloat,
  toInteger,
  typeName,
} from "./convert.js";
import { furnish, type Natives, standIn } from "./natives.js";

const ELEMENT_TYPES = [
  "Float32",
  "Float64",
  "Int8",
  "Int16",
  "Int32",
  "Uint8",
  "Uint16",
  "Uint32",
] as const;
const BYTE_OFFSET_MAX = 65_535;
const BYTE_LENGTH_MAX = 2 ** 24 - 1;

type View = Uint8Array;
type ViewType = Uint8ArrayConstructor;

function checkedLength(byteLength: number): number {
  if (byteLength < 0) throw new Error("Invalid length for ArrayBuffer");
  if (byteLength > BYTE_LENGTH_MAX) throw new Error("ArrayBuffer too long");
  return byteLength;
}

function checkedOffset(byteOffset: number): number {
  if (byteOffset >= 0 && byteOffset <= BYTE_OFFSET_MAX) return byteOffset;
  throw new Error("byteOffset too large (or negative)");
}

function newView(type: ViewType, source: unknown, from?: unknown, count?: unknown): View {
  const size = type.BYTES_PER_ELEMENT;
  const offset = checkedOffset(toInteger(from));
  if (types.isArrayBuffer(source)) {
    const room = Math.floor((source.byteLength - offset) / size);
    const length = toInteger(count) || room;
    if (offset % size !== 0 || length < 0 || length > room) {
      throw notEmulated("a typed array that is unaligned or reaches outside its buffer");
    }
    return new type(source, offset, length);
  }
  if (isNumeric(source)) return new type(checkedLength(toInteger(source) * size) / size);
  const list = listOf(source);
  if (!list) throw new Error(`Unsupported first argument of type ${typeName(source)}`);
  const view = new type(list.length);
  for (let index = 0; index < list.length; index++) {
    if (index in list) storeElement(view, index, list[index]);
  }
  return view;
}

function viewMethods(natives: Natives): Members & ThisType<View> {
  const typeOf = (view: View): ViewType => natives[view[Symbol.toStringTag]];
  return {
    ...listMethods(natives),
    indexOf(value: unknown, from: unknown) {
      return indexOf.call(this, holdsFloats(this) ? value : toInteger(value), from);
    },
    map(fn: unknown, thisValue: unknown) {
      const call = callbackFor(this, fn, thisValue);
      const results = new (typeOf(this))(this.length);
      for (let index = 0; index < this.length; index++) {
        const result = call(this[index], index);
        if (result !== undefined) storeElement(results, index, result);
      }
      return results;
    },
    set(source: unknown, offset: unknown) {
      const list = typeof source === "string" ? Buffer.from(source, "latin1") : listOf(source);
      if (!list) throw new Error(`First argument must be Array, not ${typeName(source)}`);
      const start = toInteger(offset);
      if (start < 0) throw notEmulated("set with a negative offset");
      for (const [index, value] of Array.from(list).entries()) {
        storeElement(this, start + index, value);
      }
    },
    sort(compare: unknown = (a: number, b: number) => a - b) {
      sortList(this, compare);
      return this;
    },
    subarray(from: unknown, to: unknown) {
      const type = typeOf(this);
      const [start, end] = [toInteger(from), integerOr(to, this.length)].map((index) =>
        index < 0 ? index + this.length : index,
      );
      if (start >= Math.max(end, 0)) return new type(0);
      const offset = this.byteOffset + start * type.BYTES_PER_ELEMENT;
      return newView(type, this.buffer, offset, Math.max(end, 0) - start);
    },
  };
}

/** It is a plain object. Its length sets no limit, and past the buffer's end it reads 0. */
function dataViewClass(natives: Natives): unknown {
  const prototype = new natives.Object();
  const members: Members = {};
  for (const type of ELEMENT_TYPES) {
    const size = natives[`${type}Array`].BYTES_PER_ELEMENT;
    const bytesAt = ({ buffer, byteOffset }: DataView, at: unknown): DataView | undefined => {
      const offset = checkedOffset(byteOffset + toInteger(at));
      if (offset >= buffer.byteLength) return undefined;
      if (offset + size <= buffer.byteLength) return new DataView(buffer, offset);
      throw notEmulated("a DataView's value that lies partly outside its buffer");
    };
    const convert = type.startsWith("Float") ? toFloat : toInteger;
    members[`get${type}`] = function (this: DataView, at: unknown, isLittleEndian: boolean) {
      return bytesAt(this, at)?.[`get${type}`](0, isLittleEndian) ?? 0;
    };
    members[`set${type}`] = function (
      this: DataView,
      at: unknown,
      value: unknown,
      isLittleEndian: boolean,
    ) {
      bytesAt(this, at)?.[`set${type}`](0, convert(value), isLittleEndian);
    };
  }
  furnish(natives, prototype, members);
  return standIn(natives, { name: "DataView", prototype }, (buffer, offset, length) => {
    if (!types.isArrayBuffer(buffer)) {
      throw new TypeError(`Expecting ArrayBuffer, got ${typeName(buffer)}`);
    }
    const byteLength = toInteger(length) || buffer.byteLength;
    return Object.assign(Object.create(prototype), {
      buffer,
      byteOffset: toInteger(offset),
      byteLength,
    });
  });
}

/** On Espruino a buffer has a length and elements, as an array of bytes has. */
function arrayBufferClass(natives: Natives): unknown {
  const { prototype } = natives.ArrayBuffer;
  const length = {
    get length(): number {
      return (listOf(this) as List).length;
    },
  };
  furnish(natives, prototype, length, "byteLength");
  const indexed = new Proxy(new natives.Object(), {
    get: (target, key, self) =>
      typeof key === "string" && /^\d+$/.test(key)
        ? listOf(self)?.[Number(key)]
        : Reflect.get(target, key, self),
  });
  Object.setPrototypeOf(prototype, indexed);
  const make = (byteLength: unknown): ArrayBuffer =>
    new natives.ArrayBuffer(checkedLength(toInteger(byteLength)));
  return standIn(natives, natives.ArrayBuffer, make);
}

export function installBinary(natives: Natives): Members {
  const shared = Object.getPrototypeOf(natives.Uint8Array.prototype);
  furnish(natives, shared, viewMethods(natives), "buffer byteLength byteOffset");
  const views = [...ELEMENT_TYPES, "Uint8Clamped" as const].map((element) => {
    const type = natives[`${element}Array`] as ViewType;
    return [
      type.name,
      standIn(natives, type, (...values) => newView(type, values[0], values[1], values[2])),
    ];
  });
  return {
    ...Object.fromEntries(views),
    ArrayBuffer: arrayBufferClass(natives),
    DataView: dataViewClass(natives),
  };
}
