/** What Espruino 2v29 provides, on any supported board. The names are from its API reference. */
import { isPinName } from "./pin-rules.js";

function names(list: string): ReadonlySet<string> {
  return new Set(list.trim().split(/\s+/));
}

export const BUILT_IN_MODULES = names(`
  AT CC3000 ESP8266 Flash NetworkJS Storage TelnetServer WIZnet Wifi
  crypto dgram fs heatshrink http neopixel net timer tls tv`);

const GLOBALS = names(`
  Array ArrayBuffer ArrayBufferView Boolean DataView Date Function JSON Math Number Object Promise
  RegExp String Error InternalError ReferenceError SyntaxError TypeError
  Float32Array Float64Array Int8Array Int16Array Int32Array
  Uint8Array Uint8ClampedArray Uint16Array Uint24Array Uint32Array
  Infinity NaN undefined arguments global globalThis console process require eval __FILE__
  atob btoa decodeURIComponent encodeURIComponent isFinite isNaN parseFloat parseInt
  setTimeout setInterval setWatch changeInterval clearTimeout clearInterval clearWatch
  analogRead analogWrite digitalPulse digitalRead digitalWrite getPinMode pinMode shiftOut HIGH LOW
  peek8 peek16 peek32 poke8 poke16 poke32 getSerial getTime setTime
  dump echo edit load print quit reset save trace setBusyIndicator setDeepSleep setSleepIndicator
  AES Bluetooth E ESP32 ESP8266 File Graphics I2C Modules NRF NodeMCU OneWire Pin Queue SPI Serial
  Stepper StorageFile Task Timer Waveform LoopbackA LoopbackB Telnet Terminal USB url`);

const PORT = /^(Serial|SPI|I2C)\d$/;

const BINARY_CLASS = /^(\w+Array|ArrayBuffer)$/;

export function isEspruinoGlobal(name: string): boolean {
  return GLOBALS.has(name) || isPinName(name) || PORT.test(name);
}

/** All the static members of the standard objects of which Espruino has only a part. */
export const STATIC_MEMBERS: ReadonlyMap<string, ReadonlySet<string>> = new Map(
  Object.entries({
    ...Object.fromEntries(
      [...GLOBALS]
        .filter((name) => BINARY_CLASS.test(name))
        .map((name) => [name, names("prototype")]),
    ),
    Array: names("prototype isArray"),
    Date: names("prototype now parse"),
    JSON: names("parse stringify"),
    Math: names(`
      E LN10 LN2 LOG10E LOG2E PI SQRT1_2 SQRT2 abs acos asin atan atan2 ceil clip cos exp floor
      log max min pow randInt random round sign sin sqrt tan wrap`),
    Number: names("prototype MAX_VALUE MIN_VALUE NEGATIVE_INFINITY NaN POSITIVE_INFINITY"),
    Object: names(`
      prototype assign create defineProperties defineProperty entries fromEntries
      getOwnPropertyDescriptor getOwnPropertyDescriptors getOwnPropertyNames getPrototypeOf keys
      setPrototypeOf values`),
    Promise: names("prototype all reject resolve"),
    String: names("prototype fromCharCode"),
    console: names("debug error info log trace warn"),
  }),
);

/**
 * Standard methods that Espruino has on no object. Names that a driver or driftlock might also
 * use, such as `at`, `keys` and `search`, are left out: the receiver's type is not known.
 */
export const MISSING_METHODS = names(`
  codePointAt copyWithin finally findLast findLastIndex flat flatMap getBigInt64 getBigUint64
  isPrototypeOf localeCompare matchAll propertyIsEnumerable reduceRight setBigInt64 setBigUint64
  setUTCDate setUTCFullYear setUTCHours setUTCMilliseconds setUTCMinutes setUTCMonth setUTCSeconds
  toDateString toExponential toLocaleDateString toLocaleLowerCase toLocaleString toLocaleTimeString
  toLocaleUpperCase toPrecision toReversed toSorted toSpliced toTimeString trimEnd trimLeft
  trimRight trimStart`);
