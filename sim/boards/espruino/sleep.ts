/** The ESP chips' own modules: deep sleep, a reboot, and an ESP32's Bluetooth switch. */
import type { Boot } from "./boot.js";
import { apiObject, unemulatedMembers } from "./not-emulated.js";
import { hasIdf3 } from "./ping.js";

const UNEMULATED = { ESP32: unemulatedMembers("ESP32"), ESP8266: unemulatedMembers("ESP8266") };
/** Both take one of Espruino's integers, which have 32 bits and a sign. */
const SLEEP_US_MAX = 2 ** 31 - 1;
const WAKEUP_CAUSES = { reset: 0, pin: 2, timer: 4 };
const SAVED_CODE_FILES = [".varimg", ".bootcde", ".bootrst"];

export function chipModule(boot: Boot, family: "ESP32" | "ESP8266"): object {
  const isEsp8266 = family === "ESP8266";
  return apiObject(UNEMULATED[family], {
    deepSleep: (sleepUs: number) => {
      if (!(sleepUs >= 0)) throw new Error(`Cannot sleep for ${sleepUs} microseconds`);
      if (Math.trunc(sleepUs) > SLEEP_US_MAX) {
        // A board raises no error, and does not wake on time.
        boot.stopAt(
          new Error(
            `${boot.chip.name} sleeps for at most ${SLEEP_US_MAX} microseconds (35.8 minutes), not ${sleepUs}. Wake sooner, and sleep again`,
          ),
        );
      }
      if (isEsp8266 && !Number.isInteger(sleepUs)) {
        throw new Error(
          `ESP8266.deepSleep takes only an integer, not ${JSON.stringify(sleepUs)}. Add "| 0" to it`,
        );
      }
      // An ESP8266 takes 0 to mean until reset.
      boot.powerDown(sleepUs === 0 && isEsp8266 ? Infinity : sleepUs / 1000, "timer");
    },
    reboot: () => boot.powerDown(0),
    ...(isEsp8266 && {
      getResetInfo: () =>
        boot.realm.object({ reason: boot.board.wokenBy === "timer" ? "deep sleep" : "power on" }),
    }),
    ...(!isEsp8266 && {
      getState: () =>
        boot.realm.object({
          sdkVersion: hasIdf3(boot) ? "v3.1.3" : "v4.4.8",
          BLE: boot.board.isBluetoothOn,
          Wifi: true,
        }),
      getWakeupCause: () => {
        const { wokenBy } = boot.board;
        if (typeof wokenBy === "object") return WAKEUP_CAUSES.pin;
        return wokenBy === "timer" ? WAKEUP_CAUSES.timer : WAKEUP_CAUSES.reset;
      },
      // It does all this even when nothing changes.
      enableBLE: (isOn: unknown) => {
        boot.board.isBluetoothOn = Boolean(isOn);
        for (const line of ["Erasing saved code.", "Done!"]) boot.backend.log(line, "firmware");
        for (const name of SAVED_CODE_FILES) boot.board.storage.erase(name);
        boot.powerDown(0);
      },
      deepSleepExt0: (handle: unknown, level: unknown) => {
        const wakePin = { pin: boot.pins.nameOf(handle, "wake"), isHigh: Boolean(level) };
        boot.powerDown(boot.pins.isHigh(wakePin.pin) === wakePin.isHigh ? 0 : Infinity, wakePin);
      },
    }),
  });
}
