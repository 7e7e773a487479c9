/** Reads a restarted board's console for the reason that it does not sync. */
import { stripVTControlCharacters } from "node:util";
import { NO_COLUMN } from "../../firmware/core/desk-wire.js";
import { APP_FILE } from "../../firmware/espruino/update/layout.js";
import type { Bench } from "../bench/types.js";
import type { Position } from "../install/build-id.js";
import { FlashFailure } from "./console/failure.js";
import type { Link } from "./console/link.js";
import { loginRefused } from "./status-watch.js";

/** A first attempt to join often fails though the password is right. */
const WIFI_FAILURES_MAX = 3;
const LINE_CHARACTERS_MAX = 1000;
const THROWN = /^(?:Uncaught |ERROR: Out of Memory|New interpreter error: .*\bMEMORY\b).*/;
const REPORTED = /^driftlock: (.*)/;
const NO_NETWORK = /no_ap_found|failed: (\+CWJAP:)?3/i;

/** A line of the stack that follows an error. */
const APP_FRAME = new RegExp(`^at .*${APP_FILE}:(\\d+):(\\d+)`);
/** Lua starts most errors with their line, and each frame too. */
const LUA_PLACE = /^(Uncaught )?app\.lua:(\d+): /;

export type Locate = (positions: Position[]) => string | undefined;

export function appThrew(error: string): FlashFailure {
  return new FlashFailure(
    `The app threw on the board: ${error.replace(/[.!]$/, "")}.`,
    "Fix it and flash again.",
  );
}

export class BootWatch {
  #refusal: FlashFailure | undefined;
  /** The first error's text, and where it was. A stack that comes after a later one is not its own. */
  #error: { text: string; positions: Position[]; isWhole: boolean } | undefined;
  /** The last reason that the board gave. */
  likely: FlashFailure | undefined;
  #wifiFailures = 0;

  constructor(
    link: Link,
    private readonly bench: Bench,
    private readonly locate: Locate = () => undefined,
  ) {
    let rest = "";
    link.listen((text) => {
      const lines = (rest + text).split("\n");
      rest = (lines.pop() as string).slice(-LINE_CHARACTERS_MAX);
      for (const line of lines) this.#read(asShown(line));
    });
  }

  get thrown(): FlashFailure | undefined {
    if (!this.#error) return undefined;
    const { text, positions } = this.#error;
    const place = this.locate(positions);
    return appThrew(place ? `${place}: ${text}` : text);
  }

  /** Set once waiting longer cannot help. */
  get fatal(): FlashFailure | undefined {
    return this.thrown ?? this.#refusal;
  }

  #read(line: string): void {
    if (THROWN.test(line)) {
      if (this.#error) this.#error.isWhole = true;
      this.#error ??= { text: line.replace(LUA_PLACE, "$1"), positions: [], isWhole: false };
    }
    const [, row = LUA_PLACE.exec(line)?.[2], column = NO_COLUMN] = APP_FRAME.exec(line) ?? [];
    if (row && this.#error?.isWhole === false) {
      this.#error.positions.push({ line: Number(row), column: Number(column) });
    }
    const cause = REPORTED.exec(line)?.[1];
    if (cause === undefined) return;
    if (cause.startsWith("login refused")) {
      this.#refusal ??= loginRefused(this.bench, "the board");
    } else if (cause.startsWith("Wi-Fi")) {
      this.likely = new FlashFailure(
        `The board cannot join "${this.bench.wifi?.ssid}" (${cause}).`,
        NO_NETWORK.test(cause)
          ? "Check the network's name, and that it is in range on 2.4 GHz."
          : "The Wi-Fi password is most likely wrong: set DRIFTLOCK_WIFI_PASSWORD, and flash again.",
      );
      if (++this.#wifiFailures >= WIFI_FAILURES_MAX) this.#refusal ??= this.likely;
    } else {
      const { broker, wifi } = this.bench;
      this.likely = new FlashFailure(
        `The gateway is unreachable from the board, at ${broker} (${cause}).`,
        `Check ${wifi ? "the Wi-Fi name and password" : "that the board is on a network"}, that the gateway listens on that address, and that no firewall closes the port.`,
      );
    }
  }
}

/** Without the prompt, which the console rubs out before it prints. */
function asShown(line: string): string {
  const last = stripVTControlCharacters(line).trimEnd().split("\r").at(-1) as string;
  return last.replace(/^(password)?[>\s]+/, "").replace(/[^ -~]/g, "");
}
