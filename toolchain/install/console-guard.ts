/**
 * Closes the consoles of an ESP board that need no cable. Espruino opens telnet on every network,
 * its own access point included, and forgets the password, at each start and each `reset()`.
 */
import type { BoardProfile } from "../boards/profiles.js";

/** How boot code is known to be ours. Its format follows. */
export const BOOT_MARK = "/*driftlock ";

/** These run at every start and `reset()`, and outlast `ESP32.enableBLE`. A guard takes a free one. */
export const GUARD_FILES = [".boot0", ".boot1", ".boot2", ".boot3"];
export const NO_GUARD_FILE = `${GUARD_FILES.join(", ")} are all in use, and one is needed to guard the console.`;

export const TELNET_OFF = 'require("TelnetServer").setOptions({mode:"off"})';

/** It takes new firmware on port 88 from anyone, and starts with an access point that anyone can join. */
export function hasOpenUpdater({ name }: BoardProfile): boolean {
  return name === "ESP8266_4MB";
}

/** One with a password is the user's own. The app must start whatever the radio says. */
export const CLOSE_OPEN_ACCESS_POINT =
  'try{if(require("Wifi").getAPDetails().authMode=="open")require("Wifi").stopAP()}catch(e){}';

/** An expression. It is null on a board or a build that has no Bluetooth. */
export const IS_BLUETOOTH_ON = "(global.ESP32&&ESP32.enableBLE?ESP32.getState().BLE:null)";

/** An expression: the file that holds our guard, or else a free one. */
export const GUARD_FILE = `(function(s,n){return n.filter(function(n){return s.read(n,0,${BOOT_MARK.length})=="${BOOT_MARK}"})[0]||n.filter(function(n){return!s.read(n)})[0]})(require("Storage"),${JSON.stringify(GUARD_FILES)})`;

/** The lock is one for all of the console's ports. */
export function lock(password: string): string {
  return `E.setPassword(${JSON.stringify(password)});E.lockConsole()`;
}

export function markedAsOurs(statements: string[]): string {
  return `${BOOT_MARK}1*/${statements.join(";")};`;
}

/** Locks the console after this long without a line, since a session that ends does not. */
const RELOCK_MS = 30_000;
export const RELOCK_TIMER = "driftlockRelock";
export const RELOCK_NEVER = `clearTimeout(global.${RELOCK_TIMER}||-1);delete global.${RELOCK_TIMER};`;
export const RELOCK_SOON = `clearTimeout(global.${RELOCK_TIMER}||-1);${RELOCK_TIMER}=setTimeout(E.lockConsole,${RELOCK_MS});`;
