/** The script that `driftlock build` writes. It runs as a file, or pasted into a console. */
import { crc32 } from "node:zlib";
import { parseScript } from "../syntax-tree.js";
import { CLOSE_GAPS, FORGET_UPDATE, MOVER, moveNext, START_MOVER } from "./code-first.js";
import {
  CLOSE_OPEN_ACCESS_POINT,
  GUARD_FILE,
  IS_BLUETOOTH_ON,
  lock,
  markedAsOurs,
  NO_GUARD_FILE,
  RELOCK_SOON,
  RELOCK_TIMER,
  TELNET_OFF,
} from "./console-guard.js";
import { SETTINGS_FILE } from "./settings.js";

export interface StorageFile {
  name: string;
  /** ASCII. */
  text: string;
}

/** A pasted line is held about three times over while it runs: some 200 variables on an ESP8266. */
const CHUNK_BYTES = 512;

export const STORAGE = 'require("Storage")';

/** The installer deletes each global that it makes. */
const IS_STALE = "driftlockStale";
const GUARD = "driftlockGuard";

/** For an ESP board. */
export interface Guarding {
  password: string;
  closesAccessPoint: boolean;
}

/** One statement to a line: a console runs each as it arrives, and then frees its text. */
export function installerScript(
  files: StorageFile[],
  appCode: string,
  guarding?: Guarding,
): string {
  const appLines = parseScript(appCode).body.map(({ start, end }) => appCode.slice(start, end));
  const codeFiles = files.map(({ name }) => name).filter((name) => name !== SETTINGS_FILE);
  const { first, renew, last } = guardLines(guarding);
  const lines = [
    ...START_MOVER,
    ...first,
    FORGET_UPDATE,
    ...files.flatMap((file) => [renew, ...installLines(file)]),
    `while(${moveNext(codeFiles)});${CLOSE_GAPS}${renew}`,
    `delete ${IS_STALE};delete ${MOVER};`,
    ...appLines,
  ].filter(Boolean);
  // With echo on, a console would print the passwords and keep each line in its history.
  return ["echo(0);", ...lines, `echo(1);${last}`, ""].join("\n");
}

/**
 * The passwords outlast a reboot, so the guard is stored too. It runs last, since a locked console
 * takes no more lines. A script cannot outlast the restart that turns Bluetooth off, so it locks.
 */
function guardLines(guarding?: Guarding): { first: string[]; renew: string; last: string } {
  if (!guarding) return { first: [], renew: "", last: "" };
  const { password, closesAccessPoint } = guarding;
  const radio = closesAccessPoint ? [CLOSE_OPEN_ACCESS_POINT] : [];
  const telnetOff = `if(process.env.MODULES.indexOf("TelnetServer")>=0)${TELNET_OFF}`;
  const overTelnet = markedAsOurs([lock(password), ...radio]);
  const otherwise = markedAsOurs([
    telnetOff,
    `if(${IS_BLUETOOTH_ON}){${lock(password)}}`,
    ...radio,
  ]);
  return {
    first: [
      `${GUARD}=E.getConsole()=="Telnet"?${JSON.stringify(overTelnet)}:${JSON.stringify(otherwise)};`,
      // This also guards a board whose paste is cut short.
      `if(E.getConsole()!="Telnet"){${telnetOff}}`,
      `if(E.getConsole()=="Telnet"||${IS_BLUETOOTH_ON}){E.setPassword(${JSON.stringify(password)});${RELOCK_SOON}}`,
      `(function(n){if(n)return ${STORAGE}.write(n,${GUARD});eval(${GUARD});throw new Error("driftlock: ${NO_GUARD_FILE}")})(${GUARD_FILE});`,
    ],
    renew: `if(global.${RELOCK_TIMER}){${RELOCK_SOON}}`,
    last: `clearTimeout(global.${RELOCK_TIMER}||-1);eval(${GUARD});delete ${GUARD};delete global.${RELOCK_TIMER};`,
  };
}

function installLines({ name, text }: StorageFile): string[] {
  const file = JSON.stringify(name);
  const differs = `E.CRC32(${STORAGE}.read(${file})||"")!=${crc32(text)}`;
  const lines = [`${IS_STALE}=${differs};`];
  for (let offset = 0; offset < text.length; offset += CHUNK_BYTES) {
    const chunk = JSON.stringify(text.slice(offset, offset + CHUNK_BYTES));
    lines.push(`if(${IS_STALE})${STORAGE}.write(${file},${chunk},${offset},${text.length});`);
  }
  const failure = JSON.stringify(`driftlock: could not store ${name}. Is Storage full?`);
  return [...lines, `if(${IS_STALE}&&${differs})throw new Error(${failure});`];
}
