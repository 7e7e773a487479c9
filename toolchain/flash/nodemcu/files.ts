/** Reads and writes a NodeMCU's files through its console. */
import { quoteLua } from "../../install/lua-literal.js";
import { FlashFailure } from "../console/failure.js";
import { EXPRESSION_LENGTH_MAX, type LuaConsole } from "./console.js";

export const FULL_CURE = "Remove files that it does not need, and flash again.";

const PART_FILE = "driftlock.part";
const TRIES = 3;
/** As in `\255`. */
const ESCAPE_LENGTH_MAX = 4;
/** The default firmware has no `crypto`, and this needs no bit operators. */
const MODULUS = 2 ** 31 - 1;
const MULTIPLIER = 257;

/** A function of a file's name, which gives `length,checksum`. */
const DESCRIBE = `function(n)local f,h,l=file.open(n),0,0 while f do local s=f:read(256)if not s then f:close()return l..","..h end l=l+#s for i=1,#s do h=(h*${MULTIPLIER}+s:byte(i))%${MODULUS} end tmr.wdclr()end end`;
/** Appends only at the expected length, so that a line can be sent again. */
const APPEND = `function(l,s)if l==driftlock_length then local f=file.open("${PART_FILE}","a")local w=f and f:write(s)if f then f:close()end if not w then return"full"end driftlock_length=l+#s end end`;

export function describeText(text: string): string {
  const checksum = Buffer.from(text, "latin1").reduce(
    (sum, byte) => (sum * MULTIPLIER + byte) % MODULUS,
    0,
  );
  return `${text.length},${checksum}`;
}

/** Call it after each restart, before the rest. */
export async function defineTools(board: LuaConsole): Promise<void> {
  for (const [name, code] of Object.entries({ describe: DESCRIBE, append: APPEND })) {
    board.tell(`driftlock_${name}=${code}`);
    await board.evaluate("0");
  }
}

/** "nil" for a file that is not there. */
export function describeFile(board: LuaConsole, name: string): Promise<string> {
  return board.evaluate(`driftlock_describe(${quoteLua(name)})or nil`);
}

function* appendsOf(text: string): Generator<[expression: string, bytes: number]> {
  for (let from = 0; from < text.length; ) {
    const spell = (to: number): string =>
      `driftlock_append(${from},${quoteLua(text.slice(from, to))})or nil`;
    let to = Math.min(from + EXPRESSION_LENGTH_MAX, text.length);
    for (let excess; (excess = spell(to).length - EXPRESSION_LENGTH_MAX) > 0; ) {
      to -= Math.ceil(excess / ESCAPE_LENGTH_MAX);
    }
    yield [spell(to), to];
    from = to;
  }
}

/** The old file stays until the new one has been verified. */
export async function writeFile(
  board: LuaConsole,
  name: string,
  text: string,
  onProgress: (bytes: number) => void,
): Promise<void> {
  const path = quoteLua(name);
  for (let tries = 0; tries < TRIES; tries++) {
    await board.evaluate(`file.putcontents("${PART_FILE}",""),rawset(_G,"driftlock_length",0)`);
    for (const [append, bytes] of appendsOf(text)) {
      if ((await board.evaluate(append)) === "full") {
        await board.evaluate(`file.remove("${PART_FILE}")or nil`);
        throw new FlashFailure(
          `The board's file system filled up while ${name} was written.`,
          FULL_CURE,
        );
      }
      onProgress(bytes);
    }
    if ((await describeFile(board, PART_FILE)) !== describeText(text)) continue;
    // An earlier release wrote a module's source. SPIFFS does not rename over a file.
    const source = name.endsWith(".lc") ? `file.remove(${path.replace(".lc", ".lua")})or ` : "";
    await board.evaluate(
      `file.exists("${PART_FILE}")and(${source}file.remove(${path})or file.rename("${PART_FILE}",${path}))`,
    );
    if ((await describeFile(board, name)) === describeText(text)) return;
  }
  throw new FlashFailure(
    `${name} was garbled on its way to the board, ${TRIES} times.`,
    "Try a shorter cable or a lower `baud`.",
  );
}
