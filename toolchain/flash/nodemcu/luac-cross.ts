/** Makes an LFS image with the firmware's own `luac.cross`, which knows how that build lays out code. */
import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { gunzipSync } from "node:zlib";
import { InputError } from "../../../input/input-error.js";
import { LFS_HEADER } from "../../install/lfs-image.js";
import { bytecodePath } from "../../install/lua-modules.js";

export interface LfsImage {
  /** The file, with one character for each byte. */
  text: string;
  /** What it takes of the LFS region. */
  regionBytes: number;
}

const RUN_MS_MAX = 10_000;
const CURE = "Give the luac.cross that was built with the board's firmware: Lua 5.1, with floats.";

/** The modules go in as bytecode, since the image would keep a source's names and lines. */
export async function makeImage(id: string, program: string, names: string[]): Promise<LfsImage> {
  const refusal = (cause: string): InputError =>
    new InputError(`${id}: "${program}" ${cause}. ${CURE}`);

  async function run(...words: string[]): Promise<string> {
    try {
      return (await promisify(execFile)(resolve(program), words, { timeout: RUN_MS_MAX })).stdout;
    } catch (error) {
      const { code, killed, stderr } = error as {
        code?: unknown;
        killed?: boolean;
        stderr?: string;
      };
      if (code === "ENOENT") throw refusal("does not exist");
      if (killed) throw refusal(`did not finish in ${RUN_MS_MAX / 1000} s`);
      if (typeof code === "string") throw refusal(`cannot be run (${code})`);
      if (stderr?.includes("bad header")) throw refusal("is for an integer build");
      throw refusal(`failed: ${stderr?.trim().split("\n")[0] || `exit code ${code}`}`);
    }
  }

  const version = /^Lua \d+\.\d+/.exec(await run("-v"))?.[0];
  if (version !== "Lua 5.1") throw refusal(version ? `is for ${version}` : "is no Lua compiler");
  const folder = await mkdtemp(join(tmpdir(), "driftlock-"));
  try {
    const path = join(folder, "lfs.img");
    await run("-f", "-o", path, ...names.map(bytecodePath));
    return await readImage(path).catch(() => {
      throw refusal("made no LFS image");
    });
  } finally {
    await rm(folder, { recursive: true });
  }
}

async function readImage(path: string): Promise<LfsImage> {
  const file = await readFile(path);
  const regionBytes = gunzipSync(file).readUInt32LE(LFS_HEADER.regionBytes);
  return { text: file.toString("latin1"), regionBytes };
}
