/** Espruino's errors have a `type` and no `name`, and none inherits from another. */
import { types } from "node:util";
import { asText, type Members } from "./convert.js";
import { furnish, type Natives, standIn } from "./natives.js";

const SHARED_TYPES = ["Error", "ReferenceError", "SyntaxError", "TypeError"] as const;

/** A board stops at a full stack. After a gap in the emulation it would go on as no board does. */
const UNCATCHABLE = ["Maximum call stack", "not emulated"];

/** V8's own errors that apps meet most, and what Espruino throws in their place. */
const TRANSLATIONS: [pattern: RegExp, message: string][] = [
  [/^Cannot read properties of (\w+) \(reading ('.*')\)$/, "Can't read property $2 of $1"],
  [/^.*?([\w$]+) is not a function$/, 'Function "$1" not found!'],
];

export function installErrors(natives: Natives): Members {
  const internal = { name: "InternalError", prototype: new natives.Object() };
  const constructors = [...SHARED_TYPES.map((type) => natives[type]), internal].map((native) => {
    const { name: type, prototype } = native;
    furnish(natives, prototype, { type, toString: errorText });
    Reflect.deleteProperty(prototype, "name");
    Object.setPrototypeOf(prototype, natives.Object.prototype);
    const make = (message: unknown): object => {
      const text = message === undefined ? undefined : asText(message);
      return withFields(Object.setPrototypeOf(new natives.Error(text), prototype), type, text);
    };
    return [type, standIn(natives, native, make)];
  });
  return Object.fromEntries(constructors);
}

function errorText(this: Members): string {
  const type = asText(this.type ?? "Error");
  return this.message === undefined ? type : `${type}: ${asText(this.message)}`;
}

function withFields(error: Error, type: string, message: string | undefined): Error {
  const { stack } = error;
  for (const key of ["message", "stack"]) Reflect.deleteProperty(error, key);
  return Object.assign(error, message === undefined ? {} : { message }, { type, stack });
}

/** Makes what V8 or the emulator threw look like Espruino's, as a script catches it. */
export function adoptError(natives: Natives, error: unknown): void {
  if (!types.isNativeError(error) || Object.hasOwn(error, "type")) return;
  if (UNCATCHABLE.some((start) => error.message.startsWith(start))) throw error;
  const [pattern, text] = TRANSLATIONS.find(([each]) => each.test(error.message)) ?? [];
  const type =
    (!pattern && SHARED_TYPES.find((each) => each === error.constructor.name)) || "Error";
  Object.setPrototypeOf(error, natives[type].prototype);
  withFields(error, type, pattern ? error.message.replace(pattern, text as string) : error.message);
}
