/**
 * Values between the simulator and a board. The board sends JSON in which an array starts with a
 * tag, and is sent JavaScript. Espruino neither prints nor parses a fraction exactly, so one comes
 * as its bits and goes as a quotient. An object with methods goes as a stand-in that calls back.
 */
import { isAnyArrayBuffer } from "node:util/types";
import type { Realm } from "../espruino/realm.js";

type Members = Record<string, unknown>;
type Callback = (...values: unknown[]) => unknown;

/** JavaScript that is sent as it is. */
export class Code {
  constructor(readonly text: string) {}
}

/** Every Espruino object has these already. */
const NOT_SENT = ["constructor", "on", "emit", "removeListener", "removeAllListeners"];
const ID = '"\\xffid"';
const bits = new DataView(new ArrayBuffer(8));

function numberText(value: number): string {
  if (Number.isInteger(value) || !Number.isFinite(value)) return String(value);
  let divisors = "";
  for (; !Number.isInteger(value); value *= 2 ** 10) divisors += "/1024";
  // A whole number of more than 53 bits prints with its last digits lost.
  return BigInt(value) + divisors;
}

function stringText(text: string): string {
  const escaped = text.replace(/[^ !#-[\]-~]/g, (character) => {
    const hex = character.charCodeAt(0).toString(16);
    return hex.length > 2 ? `\\u${hex.padStart(4, "0")}` : `\\x${hex.padStart(2, "0")}`;
  });
  return `"${escaped}"`;
}

export class Values {
  /** By their numbers. */
  readonly objects: Members[] = [];
  private readonly ids = new Map<object, number>();
  /** Those that the board keeps under their numbers. */
  private readonly held = new Set<object>();
  private readonly callbackIds = new WeakMap<object, number>();

  /** A callback that is an argument is called once. One among options is called many times. */
  constructor(
    private readonly realm: Realm,
    private readonly callbackOf: (id: number, isCalledOnce: boolean) => Callback,
  ) {}

  callbackIdOf(callback: object): number | undefined {
    return this.callbackIds.get(callback);
  }

  idOf(object: object): number {
    if (!this.ids.has(object)) this.ids.set(object, this.objects.push(object as Members) - 1);
    return this.ids.get(object) as number;
  }

  /** For an object that the board makes its own stand-in for. */
  hold(object: object): number {
    this.held.add(object);
    return this.idOf(object);
  }

  /** The stand-in is then the same each time that the object is sent. */
  keep(object: object): Code {
    if (this.held.has(object)) return new Code(this.encode(object));
    const text = this.encode(object);
    return new Code(`($held[${this.hold(object)}]=${text})`);
  }

  /** The owner's members, each function as one that calls it. */
  membersOf(owner: object, names: string[], id = String(this.idOf(owner))): Code {
    const members = names
      .filter((name) => !NOT_SENT.includes(name))
      .map((name) => {
        const value = (owner as Members)[name];
        const key = stringText(name);
        const isMethod = typeof value === "function" && !this.callbackIds.has(value);
        return `${key}:${isMethod ? `function(){return $call(${id},${key},arguments)}` : this.encode(value)}`;
      });
    return new Code(`{${members}}`);
  }

  encode(value: unknown): string {
    if (typeof value === "number") return numberText(value);
    if (typeof value === "string") return stringText(value);
    if (typeof value === "function") return `$callbacks[${this.callbackIds.get(value)}]`;
    if (typeof value !== "object" || value === null) return String(value);
    if (value instanceof Code) return value.text;
    if (this.held.has(value)) return `$held[${this.idOf(value)}]`;
    if (Array.isArray(value)) return `[${Array.from(value, (item) => this.encode(item))}]`;
    if (ArrayBuffer.isView(value)) return `new Uint8Array([${value}])`;
    if (isAnyArrayBuffer(value)) return `new Uint8Array([${new Uint8Array(value)}]).buffer`;
    return this.objectText(value);
  }

  decode(sent: unknown, isArgument = true): unknown {
    if (!Array.isArray(sent)) return sent;
    const [tag, ...parts] = sent;
    if (tag === "undefined") return undefined;
    if (tag === "typed") return Float64Array.from(parts[0]);
    if (tag === "handle") return this.objects[parts[0]];
    if (tag === "callback") {
      const callback = this.callbackOf(parts[0], isArgument);
      this.callbackIds.set(callback, parts[0]);
      return callback;
    }
    if (tag === "number") {
      bits.setUint32(0, parts[1]);
      bits.setUint32(4, parts[0]);
      return bits.getFloat64(0);
    }
    const items = parts.map((part) => this.decode(part, false));
    if (tag === "regExp") return new RegExp(...(items as [string, string?]));
    if (tag === "array") return this.realm.array(items);
    return this.realm.object(Object.fromEntries(items as [string, unknown][]));
  }

  private objectText(object: object): string {
    const prototype = Object.getPrototypeOf(object);
    const isInstance =
      prototype && Object.getPrototypeOf(prototype) && Object.hasOwn(prototype, "constructor");
    if (isInstance) {
      // Pins are many, so they share their methods.
      const names = Object.getOwnPropertyNames(prototype);
      const methods = this.held.has(prototype)
        ? this.encode(prototype)
        : `$held[${this.hold(prototype)}]=${this.membersOf(prototype, names, `this[${ID}]`).text}`;
      return `($held[${this.hold(object)}]=Object.setPrototypeOf({${ID}:${this.idOf(object)}},${methods}))`;
    }
    const names = Object.keys(object);
    const hasMethods = Object.values(object).some(
      (value) => typeof value === "function" && !this.callbackIds.has(value),
    );
    if (!hasMethods) return this.membersOf(object, names, "").text;
    return `{${ID}:${this.idOf(object)},${this.membersOf(object, names).text.slice(1)}`;
  }
}

/** Gives an emitter one listener for every event. */
export function hearAll(emitter: object, listen: (event: string, values: unknown[]) => void): void {
  const hearing = new Proxy(Object.getPrototypeOf(emitter), {
    get: (target, key, receiver) =>
      typeof key === "string" && key.startsWith("#on")
        ? [(...values: unknown[]) => listen(key.slice(3), values)]
        : Reflect.get(target, key, receiver),
  });
  Object.setPrototypeOf(emitter, hearing);
}
