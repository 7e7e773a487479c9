import koffi from "koffi";

/** What a time daemon has left in Linux's `struct timex`. */
export interface KernelTime {
  /** The `STA_` flags. */
  status: number;
  /** The kernel adds 500 each second, and stops at 16 s. */
  maxErrorUs: number;
  estimatedErrorUs: number;
}

/**
 * The fields before `time` are laid out alike under every C library, given the platform's `long`.
 * The rest, whose size varies, needs only room.
 */
const TIMEX = koffi.struct({
  modes: "unsigned int",
  offset: "long",
  freq: "long",
  maxerror: "long",
  esterror: "long",
  status: "int",
});
const TIMEX_BYTES_MAX = 256;

const adjtimex =
  process.platform === "linux" ? koffi.load("libc.so.6").func("int adjtimex(void *)") : undefined;

/** Undefined off Linux, and where a sandbox forbids the call. */
function readKernelTime(): KernelTime | undefined {
  // Zeroed, so `modes` is 0: the call sets nothing.
  const bytes = Buffer.alloc(TIMEX_BYTES_MAX);
  if (adjtimex === undefined || adjtimex(bytes) < 0) return undefined;
  const { status, maxerror, esterror } = koffi.decode(bytes, TIMEX);
  return { status, maxErrorUs: maxerror, estimatedErrorUs: esterror };
}

/** An object, so that a test can stand in for a daemon: none may set the real one. */
export const kernelTime = { read: readKernelTime };
