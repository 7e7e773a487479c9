/** The demo's buttons for one emulated board. */
import type { DemoFaultKind, GatewayStatus } from "../../gateway/http/feed-types.js";
import { element, setText } from "../views/dom.js";
import type { Board } from "./fleet-state.js";

const FAULTS: { kind: DemoFaultKind; title: string; running: string; hint: string }[] = [
  { kind: "cut", title: "Cut link", running: "Cut", hint: "Take its network away for a while" },
  { kind: "heat", title: "Heat", running: "Hot", hint: "Push its oscillator out of its rating" },
  { kind: "reboot", title: "Reboot", running: "Booting", hint: "It loses its clock and its RAM" },
];

export class FaultButtons {
  private readonly failure = Object.assign(element("span", "alarming"), { role: "status" });
  private readonly buttons = FAULTS.map(({ kind, hint }) => {
    const button = Object.assign(element("button", ""), { title: hint });
    button.addEventListener("click", () => void this.strike(kind));
    return button;
  });
  readonly element = element("div", "toolbar fault-buttons", ...this.buttons, this.failure);
  private id = "";

  show({ row, isEmulated }: Board, { demoFaults }: GatewayStatus): void {
    this.element.hidden = demoFaults === undefined || !isEmulated;
    if (this.id !== row.id) setText(this.failure, "");
    this.id = row.id;
    FAULTS.forEach(({ kind, title, running }, index) => {
      const fault = demoFaults?.find((each) => each.id === row.id && each.kind === kind);
      const button = this.buttons[index];
      setText(button, fault ? `${running}, ${Math.ceil(fault.leftMs / 1000)} s` : title);
      button.ariaLabel = `${title}: ${row.id}`;
      button.ariaPressed = fault ? "true" : null;
    });
  }

  private async strike(kind: DemoFaultKind): Promise<void> {
    const query = new URLSearchParams({ id: this.id, kind });
    const failure = await fetch(`api/demo/fault?${query}`, { method: "POST" })
      .then((response) => response.text())
      .catch(() => "The demo is not answering");
    setText(this.failure, failure);
  }
}
