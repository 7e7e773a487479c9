import { element } from "../dom.js";

/** The diagram's toolbar. It has no behaviour of its own. */
export function createControls(isLive: boolean, actions: Node[]): Controls {
  const controls = {
    status: element("span", "space-time-status"),
    filter: Object.assign(element("input", ""), {
      type: "search",
      placeholder: "Boards",
      ariaLabel: "Boards in the diagram: parts of ids, with commas between",
    }),
    axis: Object.assign(
      element(
        "select",
        "",
        new Option("Physical time", "time"),
        new Option("Lamport time", "lamport"),
      ),
      {
        ariaLabel: "Layout",
      },
    ),
    zoomOut: button("−", "Zoom out"),
    zoomIn: button("+", "Zoom in"),
    fit: button("All", "Show all events"),
    pause: Object.assign(button("Pause", "Pause the diagram"), { hidden: !isLive }),
  };
  const bar = element("div", "toolbar space-time-bar", ...Object.values(controls), ...actions);
  return { ...controls, bar };
}

/** What a reader typed into a box for boards. */
export function partsOf(text: string): string[] {
  return text.toLowerCase().match(/[^\s,]+/g) ?? [];
}

export interface Controls extends Record<"zoomOut" | "zoomIn" | "fit" | "pause", HTMLElement> {
  bar: HTMLElement;
  status: HTMLElement;
  filter: HTMLInputElement;
  axis: HTMLSelectElement;
}

function button(text: string, ariaLabel: string): HTMLButtonElement {
  return Object.assign(element("button", "", text), { type: "button", ariaLabel });
}
