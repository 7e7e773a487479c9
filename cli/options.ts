/** Options and parsers that several commands share. */
import { InvalidArgumentError, Option } from "commander";
import envPaths from "env-paths";
import { DEFAULT_PREFIX } from "../firmware/core/wire.js";
import { PREFIX_PATTERN, PREFIX_RULE } from "../firmware/toolchain/setting-rules.js";
import { BOARD_ID_RULE, isBoardId } from "../gateway/services/messages.js";

export const DEFAULT_MQTT_PORT = 1883;
export const DEFAULT_HTTP_PORT = 8080;

const PORT_MAX = 65_535;

/** `--data DIR`, as `options.data`. */
export function dataOption(): Option {
  return new Option("--data <dir>", "the folder of the gateway's secret and state")
    .default(envPaths("driftlock", { suffix: "" }).data)
    .argParser(parseNonEmpty);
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

export function parsePrefix(text: string): string {
  if (!PREFIX_PATTERN.test(text)) throw new InvalidArgumentError(`A prefix is ${PREFIX_RULE}.`);
  return text;
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > PORT_MAX) {
    throw new InvalidArgumentError(`A port is 1 to ${PORT_MAX}, or 0 for any free one.`);
  }
  return Number(text);
}

export function parseBoardId(text: string): string {
  if (!isBoardId(text)) throw new InvalidArgumentError(`An id is ${BOARD_ID_RULE}.`);
  return text;
}
