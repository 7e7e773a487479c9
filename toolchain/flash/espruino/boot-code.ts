/** The boot code. The app is a file of its own, so that this one seldom changes and is never half written. */
import {
  APP_FILE,
  BOOT_MODULE,
  MOVING_FILE,
  NETWORK_FILE,
  UPDATING_FILE,
} from "../../../firmware/espruino/update/layout.js";
import { STORAGE } from "../../install/installer.js";
import {
  CLOSE_OPEN_ACCESS_POINT,
  lock,
  markedAsOurs,
  TELNET_OFF,
} from "../../install/console-guard.js";
import { COMPACT_EARLY, compactsEarly } from "../../install/early-compaction.js";
import type { BoardProfile } from "../../boards/profiles.js";
import { SETTINGS_FILE } from "../../install/settings.js";

export const BOOT_FILE = ".bootcde";
export { APP_FILE, BOOT_MODULE, NETWORK_FILE };
/** With either, the boot code asks the updater. The first may be the file that is being moved. */
export const UPDATER_MARKS = [UPDATING_FILE, MOVING_FILE];
/** It exists from a flash's first write to its last. */
export const UNFINISHED_FILE = "driftlock.flashing";
/** What `Wifi.save()` writes, and the note that a flash called it only to get back in. */
export const SAVED_WIFI_FILE = ".wificfg";
export const WIFI_LENT_FILE = "driftlock.rejoin";

export interface BootPlan {
  profile: BoardProfile;
  turnsTelnetOff: boolean;
  consolePassword?: string;
  closesAccessPoint?: boolean;
  hasNetworkScript: boolean;
  hasUpdater?: boolean;
}

/** The statements that close the console. There are none for a board that needs a cable. */
export function guardsOf({ turnsTelnetOff, consolePassword }: BootPlan): string[] {
  return [
    ...(turnsTelnetOff ? [TELNET_OFF] : []),
    ...(consolePassword === undefined ? [] : [lock(consolePassword)]),
  ];
}

export function bootCode(plan: BootPlan): string {
  const { profile, turnsTelnetOff, consolePassword, hasNetworkScript } = plan;
  const run = (name: string): string => `eval(${STORAGE}.read("${name}"))`;
  const unfinished = ['print("driftlock: the last flash was interrupted: run it again")'];
  if (consolePassword !== undefined && !turnsTelnetOff && profile.wifi === "esp") {
    // The next flash must be able to reach the board, though the app that joins does not run.
    const join =
      'if(s&&s.ssid)require("Wifi").connect(s.ssid,{password:s.wifiPassword},function(){})';
    unfinished.push(`(function(s){${join}})(${STORAGE}.readJSON("${SETTINGS_FILE}",1))`);
  }
  const start = [
    ...(compactsEarly(profile) ? [COMPACT_EARLY] : []),
    // From here on, uncaught errors are counted.
    'require("driftlock")',
    ...(hasNetworkScript ? [run(NETWORK_FILE)] : []),
    run(APP_FILE),
  ];
  const exists = (name: string): string => `${STORAGE}.read("${name}")`;
  const startNetwork = hasNetworkScript ? `function(){${run(NETWORK_FILE)}}` : "";
  const ifNotUpdating = plan.hasUpdater
    ? `if(${UPDATER_MARKS.map((name) => `!${exists(name)}`).join("&&")}||require("${BOOT_MODULE}").bootUpdate(${startNetwork}))`
    : "";
  const choice = `if(${exists(UNFINISHED_FILE)})${unfinished.join()};else ${ifNotUpdating}${start.join()}`;
  const radio = plan.closesAccessPoint ? [CLOSE_OPEN_ACCESS_POINT] : [];
  return markedAsOurs([...guardsOf(plan), ...radio, choice]);
}

/** The script sees the bench's Wi-Fi as `wifi`, and its own names stay out of the app's way. */
export function networkCode(script: string): string {
  return `(function(wifi){${script}\n})(${STORAGE}.readJSON("${SETTINGS_FILE}").addOnWifi);`;
}
