import type { Chip } from "../../../toolchain/boards/chips.js";
import { describeMisuse, isPinName } from "../../../toolchain/boards/pin-rules.js";
import { isEspruinoGlobal } from "../../../toolchain/boards/espruino-library.js";
import { notEmulated } from "./library/gap.js";

export { notEmulated };

export function needsStub(name: string): Error {
  const member = /^\w+$/.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;
  return notEmulated(`${name}. Give the node "stubs: FILE", a script that sets exports${member}`);
}

/** A name that a real board lacks too is the script's own mistake. */
export function absentGlobal(name: string, chip: Chip): Error {
  if (isPinName(name)) return new ReferenceError(describeMisuse(chip, name));
  return isEspruinoGlobal(name) ? needsStub(name) : new ReferenceError(`"${name}" is not defined`);
}

/** JavaScript itself probes for the first two, and the last is where listeners are kept. */
const PROBED = /^(then$|toJSON$|#on)/;

/**
 * A prototype for one of Espruino's API objects: calling a member that the object does not define
 * fails by name. What a real board `lacks` stays undefined, so that feature tests see the truth.
 */
export function unemulatedMembers(owner: string, lacks: string[] = []): object {
  return new Proxy(
    {},
    {
      get(target, key, receiver) {
        if (typeof key === "symbol" || key in target) return Reflect.get(target, key, receiver);
        if (lacks.includes(key) || PROBED.test(key)) return undefined;
        return () => {
          throw notEmulated(`${owner}.${key}`);
        };
      },
    },
  );
}

/** `members` becomes the object. Copying them would send each through the prototype's proxy. */
export function apiObject<Members extends object>(prototype: object, members: Members): Members {
  return Object.setPrototypeOf(members, prototype);
}
