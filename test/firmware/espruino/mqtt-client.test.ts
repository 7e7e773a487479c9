import { describe, test } from "vitest";
import { describeOnEspruino } from "../../support/espruino.js";
import { CONNECTION_CASES } from "./connection-cases.js";
import { DELIVERY_CASES } from "./delivery-cases.js";
import { MESSAGE_CASES } from "./message-cases.js";
import { emulatedBoard, type Platform, realInterpreter, runCase } from "./platforms.js";

/** A case that passes only on the real interpreter shows a fault in the emulator. */
function suite(platform: Platform) {
  return () => {
    for (const each of [...CONNECTION_CASES, ...MESSAGE_CASES, ...DELIVERY_CASES]) {
      test.concurrent(each.name, () => runCase(platform, each));
    }
  };
}

describe("the MQTT client on the emulated board", suite(emulatedBoard));
describeOnEspruino("the MQTT client on the real interpreter", suite(realInterpreter));
