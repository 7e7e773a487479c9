/** The functions that a mended app calls. A board holds them in RAM, so it gets only those it uses. */
import { originalPositionFor, TraceMap } from "@jridgewell/trace-mapping";
import type { AnyNode, Program } from "acorn";
import { analyseScopes, nodesOf, replaceNode, startOf } from "../../../syntax-tree.js";
import { blockAt, prepend } from "./editor.js";

/** `$name` stands for another helper. Those in snake case stand in for swc's of that name. */
const HELPERS: Record<string, string> = {
  list: `(items) {
    if (items.length === void 0) throw new TypeError("Not iterable");
    for (var list = [], i = 0; i < items.length; i++) list[i] = items[i];
    return list;
  }`,
  assign: `(target, source) {
    if (typeof source === "string") source = $list(source);
    if (source && typeof source === "object") {
      for (var key of Object.keys(source)) target[key] = source[key];
    }
  }`,
  accessor: `(object, key, kind, fn) {
    var old = Object.getOwnPropertyDescriptor(object, key) || {};
    var made = { get: old.get, set: old.set, enumerable: true, configurable: true };
    made[kind] = fn;
    Object.defineProperty(object, key, made);
  }`,
  holder: `(object, key) {
    for (; object && object !== Object.prototype; object = object.__proto__) {
      if ({}.hasOwnProperty.call(object, key)) return object;
    }
  }`,
  find: `(object, key) {
    object = $holder(object, key);
    return object && Object.getOwnPropertyDescriptor(object, key) || {};
  }`,
  isMethod: `(object, key) {
    var found = $find(object, key);
    object = $holder(object, key);
    return $holder(object, "$class") === object && (found.get || found.set || typeof found.value === "function");
  }`,
  put: `(object, key, value) {
    var set = typeof key === "string" && $find(object, key).set;
    if (set) set.call(object, value);
    else object[key] = value;
  }`,
  get: `(parent, key, self) {
    var get = $find(parent, key).get;
    return get ? get.call(self) : parent[key];
  }`,
  set: `(parent, key, value, self) {
    var set = $find(parent, key).set;
    if (set) set.call(self, value);
    else Object.defineProperty(self, key, { value: value, writable: true, enumerable: true, configurable: true });
    return value;
  }`,
  update: `(parent, key, self) {
    return {
      get _() { return $get(parent, key, self); },
      set _(value) { $set(parent, key, value, self); }
    };
  }`,
  ifObject: `(value) {
    if (value !== null && typeof value === "object" || typeof value === "function") return value;
  }`,
  // Espruino gives a prototype its constructor only at the first `new`.
  instance: `(type, list) {
    if (!{}.hasOwnProperty.call(type.prototype, "constructor")) type.prototype.constructor = type;
    var self = Object.create(type.prototype);
    return $ifObject(type.apply(self, list)) || self;
  }`,
  // By squaring, which is exact whenever the result is. Near 1, logarithms do better in the long run.
  pow: `(x, y) {
    if (y === 0.5) return $sqrt(x);
    var n = Math.abs(y), power = 1, square = x;
    if (n !== (n | 0) || n > 64 && x > 0.5 && x < 2) return Math.pow(x, y);
    for (; n; n >>= 1, square *= square) if (n & 1) power *= square;
    return y >= 0 ? power : isFinite(power) ? 1 / power : $pow(1 / x, -y);
  }`,
  // Espruino's misses even the root of 9, which one step of Newton's method then finds.
  sqrt: `(x) {
    var root = Math.sqrt(x);
    return root > 0 && isFinite(root) ? (root + x / root) / 2 : root;
  }`,
  // Only whole UTF-8 sequences lose their escapes, so binary text still makes sound JSON.
  stringify: String.raw`(value, replacer, space) {
    var json = JSON.stringify(value, replacer, space), text = "", from = 0, at = -2, bytes, size;
    while ((at = json.indexOf("\\", at + 2)) >= 0) {
      bytes = [parseInt(json.substr(at + 4, 2), 16)];
      size = /^.u00[C-F]/.test(json.substr(at, 5)) ? 2 + (bytes[0] > 223) + (bytes[0] > 239) : 0;
      while (bytes.length < size && /^\\u00[89AB]/.test(json.substr(at + 6 * bytes.length, 5))) {
        bytes.push(parseInt(json.substr(at + 6 * bytes.length + 4, 2), 16));
      }
      if (bytes.length === size) {
        text += json.substring(from, at) + E.toString(bytes);
        from = at + 6 * size;
      }
    }
    return from ? text + json.substr(from) : json;
  }`,
  parse: String.raw`(json) {
    if (typeof json !== "string" || !/[^\s -~]/.test(json)) return JSON.parse(json);
    return JSON.parse(E.toString([json]).replace(/[^\x00-\x7f]/g, function (byte) {
      return "\\x" + byte.charCodeAt(0).toString(16);
    }));
  }`,
  // Binary insertion, which keeps ties in order and takes no stack.
  sort: `(list, compare) {
    if (!Array.isArray(list)) return list.sort(compare);
    var isBefore = function (a, b) {
      return a !== void 0 && (b === void 0 || (compare ? compare(a, b) < 0 : String(a) < String(b)));
    };
    for (var last = 1; last < list.length; last++) {
      var item = list[last], low = 0, high = last, middle = last - 1;
      for (; low < high; middle = low + high >> 1) {
        if (isBefore(item, list[middle])) high = middle;
        else low = middle + 1;
      }
      if (low < last) {
        list.splice(last, 1);
        list.splice(low, 0, item);
      }
    }
    return list;
  }`,
  // The object, or a copy whose keys are in the language's order.
  ordered: `(object) {
    if (!object || typeof object !== "object" || Object.getPrototypeOf(object) !== Object.prototype) return object;
    var keys = Object.keys(object), copy = {};
    var indexes = keys.filter(function (key) {
      return key.length < 11 && key < 4294967295 && key >= 0 && key === String(Math.floor(key));
    });
    if (indexes.every(function (key, at) { return key === keys[at] && !(at && +key < +keys[at - 1]); })) return object;
    indexes.sort(function (a, b) { return a - b; }).concat(keys).forEach(function (key) { copy[key] = object[key]; });
    return copy;
  }`,
  get_prototype_of: "(object) { return object.__proto__; }",
  construct: `(type, list) {
    var items = list.map(function (_, i) { return "a[" + i + "]"; });
    return eval("(function (C, a) { return new C(" + items.join() + ") })")(type, list);
  }`,
  create_class: `(type, members, statics) {
    [members, statics].forEach(function (list, isStatic) {
      for (var each of list || []) {
        for (var kind of ["get", "set"]) {
          if (each[kind]) $accessor(isStatic ? type : type.prototype, each.key, kind, each[kind]);
        }
      }
    });
    return type;
  }`,
  inherits: `(child, parent) {
    child.prototype = Object.create(parent.prototype);
    child.prototype.constructor = child;
    for (var key of Object.keys(parent)) if (key !== "prototype") child[key] = parent[key];
    child.__proto__ = parent;
  }`,
  // Espruino looks for a function's members in no parent, so each one that can change is forwarded.
  inheritsLive: `(child, parent) {
    child.prototype = Object.create(parent.prototype);
    child.prototype.constructor = child;
    Object.keys(parent).concat($lateStatics).forEach(function (key) {
      if (key === "prototype") return;
      var found = Object.getOwnPropertyDescriptor(parent, key) || {}, own;
      if (!found.get && !found.set || found.get && found.get.forwards) {
        found = {
          get: function () { return own ? own[0] : parent[key]; },
          set: function (value) { own = [value]; },
          enumerable: true,
          configurable: true
        };
        found.get.forwards = true;
      }
      Object.defineProperty(child, key, found);
    });
    child.__proto__ = parent;
  }`,
  object_without_properties_loose: `(source, taken) {
    var rest = {};
    for (var key of Object.keys(source)) if (taken.indexOf(key) < 0) rest[key] = source[key];
    return rest;
  }`,
  to_property_key: "(key) { return String(key); }",
};

/** swc's helpers that one of another name replaces. */
const RENAMED: Record<string, string> = { to_array: "list", to_consumable_array: "list" };

/** What the helpers must know of an app's classes. */
export interface Statics {
  /** Whether any class has a static member that is not a method. */
  canChange: boolean;
  /** The names assigned to a parent class from outside it. */
  late: string[];
}

/** Points the calls to swc's helpers, which need built-ins that Espruino lacks, at ours. */
export function replaceSwcHelpers(
  program: Program,
  sourceMap: string,
  prefix: string,
  statics: Statics,
): void {
  const { declaredBy } = analyseScopes(program);
  const map = new TraceMap(sourceMap);
  const renamed: Record<string, string> = { ...RENAMED };
  if (statics.canChange) renamed.inherits = "inheritsLive";
  const isSwcs = (node: AnyNode): boolean =>
    node.type === "FunctionDeclaration" && originalPositionFor(map, startOf(node)).source === null;
  const unwrapped = new Set<AnyNode>();
  for (const helper of program.body.filter(isSwcs)) {
    const [{ name, references }] = declaredBy(helper);
    const swcName = /^_(\D+)/.exec(name)?.[1] ?? "";
    const ours = renamed[swcName] ?? swcName;
    for (const { identifier } of references) {
      // Arrays, typed arrays, strings and `arguments` can all be indexed as they are.
      if (ours === "sliced_to_array") unwrapped.add(identifier);
      else if (ours in HELPERS) identifier.name = prefix + ours;
    }
  }
  for (const node of nodesOf(program)) {
    if (node.type === "CallExpression" && unwrapped.has(node.callee)) {
      replaceNode(node, node.arguments[0]);
    }
  }
  const helpers = program.body.filter(isSwcs);
  program.body = program.body.filter((each) => !helpers.includes(each));
  addUsed(program, new Map(helpers.map((each) => [declaredBy(each)[0].name, () => each])));
}

export function addHelpers(program: Program, prefix: string, statics: Statics): void {
  const makers = Object.entries(HELPERS).map(([name, text]): [string, () => AnyNode] => {
    const source = text
      .replace("$lateStatics", JSON.stringify(statics.late))
      .replaceAll("$", () => prefix);
    // No place in the source map.
    const nowhere = { start: 0, end: 0 } as AnyNode;
    return [prefix + name, () => blockAt(nowhere)`function ${prefix + name}${source}`.body[0]];
  });
  addUsed(program, new Map(makers));
}

/** Adds the functions that the program names, and those that they name. */
function addUsed(program: Program, makers: Map<string, () => AnyNode>): void {
  const users: AnyNode[] = [program];
  for (const user of users) {
    for (const node of nodesOf(user)) {
      const make = node.type === "Identifier" && makers.get(node.name);
      if (!make) continue;
      makers.delete(node.name);
      users.push(make());
    }
  }
  prepend(program.body, users.slice(1));
}
