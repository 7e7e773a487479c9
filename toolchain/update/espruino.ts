/** What an update changes on an Espruino board: the files of `flash`, but for those that bring the board back. */
import { InputError } from "../../input/input-error.js";
import { NODEMCU_BOARD } from "../bench/types.js";
import { FlashFailure } from "../flash/console/failure.js";
import { NETWORK_FILE, networkCode } from "../flash/espruino/boot-code.js";
import { appFiles, buildProgram, checkProgram, type Program } from "../flash/espruino/files.js";
import { profileOf } from "../flash/espruino/inspect.js";
import { roomNeededBytes } from "../flash/espruino/updater-files.js";
import { isStored, StorageFull } from "../flash/espruino/upload.js";
import { openSettings, SETTINGS_FILE } from "../install/settings.js";
import type { Plan } from "./conversation.js";
import type { Inventory } from "./messages.js";
import { checkLink, needsFlash, type Release, settingsOf, type UpdateTarget } from "./release.js";

/** Reaches no board, so that bad input stops a bench before any is touched. */
export async function buildRelease(target: UpdateTarget): Promise<Release> {
  const program = await buildProgram(target);
  if (program.isPeer) {
    throw new InputError(`${target.node.id}: A peer takes no updates. Use \`driftlock flash\`.`);
  }
  return {
    build: program.build,
    planFor: (inventory, key) => planFor(target, program, inventory, key),
  };
}

function planFor(target: UpdateTarget, program: Program, inventory: Inventory, key: string): Plan {
  const { keepsSettings, node } = target;
  if (inventory.board === NODEMCU_BOARD) {
    throw new FlashFailure(
      "The board is a NodeMCU, and the app was built for Espruino.",
      `Check the id, or give ${NODEMCU_BOARD} as the board of a .lua or a .ts app.`,
    );
  }
  const profile = profileOf(inventory.board, node.board, "Check the id");
  checkProgram(program, { ...inventory, profile, sntpBootFiles: [] });
  const files = appFiles(program, profile);
  if (!keepsSettings) {
    const joinsWifi = profile.wifi !== "none" && program.networkScript === undefined;
    checkNetworkScript(program, inventory);
    if (inventory.isBluetoothOn !== (node.bluetooth ?? false)) {
      throw needsFlash(`The board's Bluetooth is ${inventory.isBluetoothOn ? "on" : "off"}`);
    }
    checkLink(target, inventory, { profile, key, joinsWifi });
    files.push({ name: SETTINGS_FILE, text: openSettings(settingsOf(target, profile)) });
  }
  const unchanged = files.filter((file) => isStored(file, inventory.files));
  const staying = [NETWORK_FILE, SETTINGS_FILE, ...files.map(({ name }) => name)];
  const unwanted = [...inventory.files.keys()].filter((name) => !staying.includes(name));
  const changed = [
    ...files.filter((file) => !unchanged.includes(file)),
    ...unwanted.map((name) => ({ name, text: "" })),
  ];
  const neededBytes = roomNeededBytes(
    changed.map(({ name, text }) => ({ name, bytes: text.length })),
    [...inventory.files].map(([name, { bytes }]) => ({ name, bytes })),
  );
  if (changed.length > 0 && neededBytes > inventory.roomBytes) {
    throw new StorageFull(
      `Storage is too full to hold the old files beside the new: that takes ${neededBytes} bytes, and there is room for ${inventory.roomBytes}. \`driftlock flash\` needs no second copy.`,
    );
  }
  return { changed, unchanged: unchanged.map(({ name }) => name) };
}

function checkNetworkScript({ networkScript }: Program, { files }: Inventory): void {
  const isSame =
    networkScript === undefined
      ? !files.has(NETWORK_FILE)
      : isStored({ name: NETWORK_FILE, text: networkCode(networkScript) }, files);
  if (!isSame) throw needsFlash("The board's network script is not the bench's");
}
