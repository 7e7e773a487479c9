/** Which pin of each board is on the wire, and which one board drives it. */
import { findChip } from "../boards/chips.js";
import { pinFlaw } from "../boards/pin-rules.js";
import { checkIds, chooseNodes } from "../bench/choose.js";
import { type Bench, type BenchNode, NODEMCU_BOARD } from "../bench/types.js";
import { InputError } from "../../input/input-error.js";

/** It is typed into the board as code, so nothing else may pass. */
const PIN_CHOICE = /^(?:([\w-]+)=)?([A-H]\d{1,2})$/;

export interface Wiring {
  ends: { node: BenchNode; pin: string }[];
  /** Undefined when the pulse comes from outside. */
  driverId: string | undefined;
}

export interface WiringChoices {
  /** Each is `PIN` for every board, or `ID=PIN` for one. */
  pin: string[];
  only?: string[];
  driver?: string;
  outside?: boolean;
}

export function planWiring(bench: Bench, choices: WiringChoices): Wiring {
  const { only, driver, outside } = choices;
  const pins = new Map<string | undefined, string>();
  for (const text of choices.pin) {
    const [, id, pin] = PIN_CHOICE.exec(text) ?? [];
    if (!pin) throw new InputError(`--pin is a name such as D4, or ID=D4, not "${text}".`);
    if (pins.has(id)) throw new InputError(`--pin is given twice for ${id ?? "every board"}.`);
    pins.set(id, pin);
  }
  checkIds("--pin", [...pins.keys()], bench.nodes);
  const nodes = chooseNodes(bench.nodes, only);
  checkIds("--driver", [driver], nodes);
  if (nodes.length < 2) throw new InputError("Skew is between boards: verify needs two or more.");

  const ends = nodes.map((node) => {
    if (node.board === NODEMCU_BOARD) {
      throw new InputError(
        `${node.id} runs NodeMCU's Lua, and verify works only on Espruino. Name the other boards with --only.`,
      );
    }
    const pin = pins.get(node.id) ?? pins.get(undefined);
    if (!pin) throw new InputError(`${node.id} has no pin. Add --pin ${node.id}=PIN.`);
    return { node, pin };
  });
  return { ends, driverId: outside ? undefined : (driver ?? nodes[0].id) };
}

export function describeWiring({ ends, driverId }: Wiring): string {
  return [
    "Wiring: join these pins with one wire, and join the boards' grounds.",
    ...ends.map(
      ({ node, pin }) => `  ${node.id} ${pin}: ${node.id === driverId ? "OUTPUT" : "input"}`,
    ),
    driverId === undefined
      ? "No board drives it. Your source must give 3.3 V pulses, 1 to 5 s apart."
      : `${driverId} will drive it at 3.3 V. Nothing else may.`,
  ].join("\n");
}

/** Pins that would cut the console, crash the board or stay silent. The words follow "Its pin". */
export function whyUnusable(board: string, pin: string, isDriver: boolean): string | undefined {
  // Every ESP8266 build has the same pins.
  const chip = findChip(board.startsWith("ESP8266") ? "ESP8266_4MB" : board);
  if (!chip) return undefined;
  if (chip.consolePins.includes(pin)) return "carries the serial console";
  return pinFlaw(chip, pin, "watch") ?? (isDriver ? pinFlaw(chip, pin, "write") : undefined);
}
