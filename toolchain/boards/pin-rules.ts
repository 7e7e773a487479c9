/** Says why a pin will not do, and which would. */
import type { Chip } from "./chips.js";
import type { PinUse } from "./pinouts.js";

/** Each follows "cannot". */
const USES: Record<PinUse, string> = {
  read: "be a digital input",
  write: "be an output",
  pullup: "be pulled up",
  pulldown: "be pulled down",
  watch: "be watched",
  analog: "be an analog input",
  pwm: "give PWM",
  wake: "wake the board from deep sleep",
  neopixel: "drive NeoPixels",
};

/** Whether some board might have a pin of this name. */
export function isPinName(name: string): boolean {
  return /^([A-EH]\d{1,2}|(LED|BTN)\d?)$/.test(name);
}

/** Such as "D0-D5, D12". */
export function listPins(pins: Iterable<string>): string {
  const runs: string[][] = [];
  for (const pin of pins) {
    const run = runs.at(-1);
    if (run?.at(-1) === `${pin[0]}${Number(pin.slice(1)) - 1}`) run.push(pin);
    else runs.push([pin]);
  }
  return runs.map((run) => (run.length > 1 ? `${run[0]}-${run.at(-1)}` : run[0])).join(", ");
}

/** The words follow the pin's name. With no `use`, any will do. */
export function pinFlaw(chip: Chip, name: string, use?: PinUse): string | undefined {
  const pin = chip.aliases[name] ?? name;
  if (!chip.pins.includes(pin)) return "does not exist";
  return chip.taken[pin] ?? (!use || chip.can[use].has(pin) ? undefined : `cannot ${USES[use]}`);
}

export function describeMisuse(chip: Chip, name: string, use?: PinUse): string | undefined {
  const flaw = pinFlaw(chip, name, use);
  if (!flaw) return undefined;
  const isNamed = chip.pins.includes(chip.aliases[name] ?? name);
  const cause = isNamed ? `On ${chip.name}, ${name} ${flaw}` : `${chip.name} has no pin ${name}`;
  if (!use) {
    return `${cause}. Its free pins are ${listPins(chip.pins.filter((pin) => !chip.taken[pin]))}`;
  }
  const able = listPins(chip.can[use]);
  return `${cause}. ${able ? `These can ${USES[use]}: ${able}` : "No pin of this board can"}`;
}
