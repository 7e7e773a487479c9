/** Options and parsers that several commands share. */
import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { InvalidArgumentError, Option } from "commander";
import envPaths from "env-paths";
import { BOARD_ID_RULE, PREFIX_PATTERN, PREFIX_RULE } from "../firmware/core/limits.js";
import { DEFAULT_PREFIX } from "../firmware/core/wire.js";
import { parseDuration } from "../input/duration.js";
import { isBoardId } from "../gateway/services/messages.js";

export const DEFAULT_HTTP_PORT = 8080;

const PORT_MAX = 65_535;

/** `--data DIR`, as `options.data`. */
export function dataOption(): Option {
  return new Option("--data <dir>", "the folder of the gateway's secret and state")
    .default(envPaths("driftlock", { suffix: "" }).data)
    .argParser(parseFolder);
}

/** `--prefix PREFIX`, as `options.prefix`. */
export function prefixOption(): Option {
  return new Option("--prefix <prefix>", "the first levels of every protocol topic")
    .default(DEFAULT_PREFIX)
    .argParser(parsePrefix);
}

/** An unset shell variable must not mean the current folder, or every interface. */
export function parseNonEmpty(text: string): string {
  if (text === "") throw new InvalidArgumentError("It cannot be empty.");
  return text;
}

/** A folder that exists, or that no file is in the way of. */
export function parseFolder(text: string): string {
  let nearest = resolve(parseNonEmpty(text));
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  if (statSync(nearest).isDirectory()) return text;
  throw new InvalidArgumentError(`It must be a folder, and ${nearest} is a file.`);
}

function parsePrefix(text: string): string {
  if (new RegExp(PREFIX_PATTERN).test(text)) return text;
  throw new InvalidArgumentError(`A prefix is ${PREFIX_RULE}.`);
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > PORT_MAX) {
    throw new InvalidArgumentError(`A port is 1 to ${PORT_MAX}, or 0 for any free one.`);
  }
  return Number(text);
}

export function parseBoardId(text: string): string {
  if (isBoardId(text)) return text;
  throw new InvalidArgumentError(`An id is ${BOARD_ID_RULE}.`);
}

/** For an option that takes ids with commas, and may be repeated. */
export function addIds(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").map(parseBoardId)];
}

export function wholeNumber(what: string, least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`${what} is a whole number from ${least} to ${most}.`);
  };
}

/** Its value is in milliseconds. The limits and the default are written as a user would. */
export function durationOption(
  flag: string,
  help: string,
  { least, most, usual }: { least: string; most?: string; usual?: string },
): Option {
  const mostMs = most === undefined ? Infinity : parseDuration(most);
  const option = new Option(`${flag} <duration>`, help).argParser((text) => {
    const valueMs = parseDuration(text);
    if (valueMs >= parseDuration(least) && valueMs <= mostMs) return valueMs;
    throw new InvalidArgumentError(
      `It is ${least} ${most === undefined ? "or more" : `to ${most}`}.`,
    );
  });
  return usual === undefined ? option : option.default(parseDuration(usual), usual);
}

/** `--timeout DURATION`, as `options.timeout`. */
export function syncTimeoutOption(usual: string): Option {
  return durationOption("--timeout", "how long a board has to sync", {
    least: "1s",
    most: "1h",
    usual,
  });
}
