/**
 * One boot's ends of the scenario's wires. A cause is the board's last stamp before it moves the
 * pin. Its effect is the other board's first stamp after it has read the pin, or a watch has run.
 */
import type { Wire } from "../../scenario/types.js";
import type { Moment } from "./anomalies.js";

export interface Influence {
  wire: Wire;
  cause: Moment;
}

export class WireEnds {
  private last: Moment | undefined;
  private readonly carried = new Map<Wire, Moment>();
  /** The latest at each pin that the script has not looked at yet. */
  private readonly arrived = new Map<string, Influence>();
  private readonly noticed = new Map<Wire, Influence>();

  /** A cause crosses a wire once, so that a pulse's two edges are one influence. */
  send(wire: Wire): Influence | undefined {
    const cause = this.last;
    if (!cause || this.carried.get(wire) === cause) return undefined;
    this.carried.set(wire, cause);
    return { wire, cause };
  }

  arrive(pin: string, influence: Influence): void {
    this.arrived.set(pin, influence);
  }

  notice(pin: string): void {
    const influence = this.arrived.get(pin);
    if (influence) this.noticed.set(influence.wire, influence);
    this.arrived.delete(pin);
  }

  /** Returns what the new stamp is an effect of. */
  stamped(moment: Moment): Influence[] {
    const influences = [...this.noticed.values()];
    this.last = moment;
    this.noticed.clear();
    return influences;
  }
}
