/** The boot code. The app is a file of its own, so that this one seldom changes and is never half written. */
import { STORAGE } from "../../install/installer.js";
import type { BoardProfile } from "../../boards/profiles.js";
import { SETTINGS_FILE } from "../../install/settings.js";

export const BOOT_FILE = ".bootcde";
export const APP_FILE = "driftlock.app";
export const NETWORK_FILE = "driftlock.net";
/** It exists from a flash's first write to its last. */
export const UNFINISHED_FILE = "driftlock.flashing";

/** How boot code is known to be ours. Its format follows. */
export const BOOT_MARK = "/*driftlock ";
export const TELNET_OFF = 'require("TelnetServer").setOptions({mode:"off"})';

const IS_CLUTTERED = `(function(s){return s.trashBytes>s.freeBytes})(${STORAGE}.getStats())`;

export interface BootPlan {
  profile: BoardProfile;
  turnsTelnetOff: boolean;
  consolePassword?: string;
  hasNetworkScript: boolean;
}

/** Espruino turns telnet on, and forgets the password, at every start. */
export function bootCode({
  profile,
  turnsTelnetOff,
  consolePassword,
  hasNetworkScript,
}: BootPlan): string {
  const run = (name: string): string => `eval(${STORAGE}.read("${name}"))`;
  const unfinished = ['print("driftlock: the last flash was interrupted: run it again")'];
  const guards = turnsTelnetOff ? [TELNET_OFF] : [];
  if (consolePassword !== undefined) {
    guards.push(`E.setPassword(${JSON.stringify(consolePassword)})`, "E.lockConsole()");
  }
  if (consolePassword !== undefined && profile.wifi === "esp") {
    // The next flash must be able to reach the board, though the app that joins does not run.
    const join =
      'if(s&&s.ssid)require("Wifi").connect(s.ssid,{password:s.wifiPassword},function(){})';
    unfinished.push(`(function(s){${join}})(${STORAGE}.readJSON("${SETTINGS_FILE}",1))`);
  }
  const start = [...(hasNetworkScript ? [run(NETWORK_FILE)] : []), run(APP_FILE)];
  const choice = `if(${STORAGE}.read("${UNFINISHED_FILE}"))${unfinished.join()};else ${afterCompacting(start.join())}`;
  return `${BOOT_MARK}1*/${[...guards, choice].join(";")};`;
}

/**
 * A write that finds no room compacts Storage, which moves the modules from under their functions.
 * So room is made before anything is loaded, by a timer whose code is text and therefore in RAM.
 */
function afterCompacting(start: string): string {
  // To load again after a compaction that failed would never end.
  const compact = `${STORAGE}.compact();if(${IS_CLUTTERED})${start};else load()`;
  return `if(${IS_CLUTTERED})setTimeout(${JSON.stringify(compact)},0);else ${start}`;
}

/** The script sees the bench's Wi-Fi as `wifi`, and its own names stay out of the app's way. */
export function networkCode(script: string): string {
  return `(function(wifi){${script}\n})(${STORAGE}.readJSON("${SETTINGS_FILE}").addOnWifi);`;
}
