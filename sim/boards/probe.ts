/**
 * A probe is a small script that runs on a board and listens at the API of firmware modules, so
 * that whatever watches a run holds none of a board's objects, and works on every engine.
 *
 * An engine runs the script once in a boot, when the first of its `modules` has loaded, as a module
 * that also sees `tell` and `weakly`. Then:
 * - as each of the `modules` loads, and before the app sees it, the engine calls the probe's export
 *   of that name with the module's exports;
 * - `tell(event)` reaches the host before it returns;
 * - the host may `ask`, which calls any other export, between handlers or from inside a `tell`;
 * - `weakly(value)` returns a function that gives the value for as long as keeping it takes none of
 *   the board's memory, and then undefined. Where nothing can be held so, it never gives it.
 *
 * Only JSON values pass, and a field that is undefined is left out. A listener copies what it keeps,
 * since an engine may hand it the board's own value. None of this costs the board time or memory.
 */
import { readFileSync } from "node:fs";
import { packagePath } from "../../toolchain/package-path.js";

export interface ProbeEvent {
  kind: string;
}

export interface Probe<Event extends ProbeEvent = ProbeEvent> {
  /** From the package's root, without `.js`, or the `.lua` of its twin. */
  readonly path: string;
  /** By their names on Espruino. */
  readonly modules: readonly string[];
  readonly hasLuaTwin: boolean;
  /** Never set: it carries the type of what the probe tells. */
  readonly tells?: Event;
}

/** A probe as it runs in one boot. The object is the same throughout that boot. */
export interface RunningProbe {
  readonly probe: Probe;
  readonly ask: (question: string, ...values: unknown[]) => unknown;
}

/** The event with its type, if it is that probe's. */
export function eventOf<Event extends ProbeEvent>(
  probe: Probe<Event>,
  event: ProbeEvent,
  from: RunningProbe,
): Event | undefined {
  return from.probe === probe ? (event as Event) : undefined;
}

const texts = new Map<string, string>();

export function probeText({ path }: Probe, language: "js" | "lua"): string {
  const file = `${path}.${language}`;
  if (!texts.has(file)) texts.set(file, readFileSync(packagePath(file), "latin1"));
  return texts.get(file) as string;
}
