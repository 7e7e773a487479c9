/**
 * The scripts in one board's interpreter. They run from its own Storage, so their functions stay
 * out of the pool. The Storage that scripts see is the emulated one, with the profile's size.
 */
import type { Source } from "../espruino/program.js";
import { Lines, Script, type ScriptKind } from "./script.js";

/** A piece passes through the pool. */
const PIECE_BYTES = 2048;
const FRAME = /\bscript(\d+):(\d+):(\d+)/g;

export type Store = (file: string, piece: string, offset: number, size: number) => void;

export class Flash {
  readonly lines = new Lines();
  private readonly scripts = new Map<string, Script>();
  /** A file is named for its place here. */
  private readonly stored: (Script | string)[] = [];

  script(source: Source, kind: ScriptKind, isAbsent: (name: string) => boolean): Script {
    const key = [kind, source.path, source.code].join("\0");
    if (!this.scripts.has(key))
      this.scripts.set(key, new Script(source, kind, this.lines, isAbsent));
    return this.scripts.get(key) as Script;
  }

  /** Stores it, unless an earlier boot has. */
  fileOf(script: Script | string, store: Store): string {
    if (!this.stored.includes(script)) {
      // An empty file cannot be stored.
      const text = `${typeof script === "string" ? script : script.text}\n`;
      const file = `script${this.stored.push(script) - 1}`;
      for (let offset = 0; offset < text.length; offset += PIECE_BYTES) {
        store(file, text.slice(offset, offset + PIECE_BYTES), offset, text.length);
      }
    }
    return `script${this.stored.indexOf(script)}`;
  }

  /** The places in a stack trace that are the user's, or else the firmware's, innermost first. */
  placesIn(stack: string, isFirmware: boolean): string[] {
    return [...stack.matchAll(FRAME)].flatMap(([, index, line, column]) => {
      const script = this.stored[Number(index)];
      const isWanted = script instanceof Script && (script.kind === "firmware") === isFirmware;
      return (isWanted && script.locate(Number(line), Number(column))) || [];
    });
  }
}
