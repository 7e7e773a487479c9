/** One replica on its group's card: its size, who keeps up with it, and its value. */
import type { GroupView, ReplicaView, ValueView } from "../../gateway/services/witness/view.js";
import { element, setText, setTextUnlessSelected, showEach } from "../views/dom.js";
import { formatCount } from "../views/format.js";
import { badge, setBadge, type Tone } from "../views/labels.js";
import { fetchJson } from "./fetch-json.js";

/** The feed has only the start of a large value. The whole is fetched while the reader has it open. */
class ValueBox {
  readonly text = element("pre", "value-text");
  private readonly button = Object.assign(element("button", ""), { type: "button" });
  readonly controls = element("div", "toolbar", this.button);
  private value: ValueView | null = null;
  private isOpen = false;
  private whole: { position: number; text: string } | undefined;
  private isFetching = false;

  constructor(private readonly address: string) {
    this.button.addEventListener("click", () => {
      this.isOpen = !this.isOpen;
      this.whole = undefined;
      getSelection()?.removeAllRanges();
      this.show(this.value);
    });
  }

  show(value: ValueView | null): void {
    this.value = value;
    const isOpen = this.isOpen && value?.isCut === true;
    this.controls.hidden = !value?.isCut;
    this.button.ariaExpanded = String(isOpen);
    setText(this.button, isOpen ? "Show less" : "Show all");
    this.text.hidden = value === null;
    if (value === null) return;
    const start = value.isCut ? `${value.text}…` : value.text;
    setTextUnlessSelected(this.text, isOpen ? (this.whole?.text ?? start) : start);
    if (isOpen && this.whole?.position !== value.position) void this.fetchWhole(value.position);
  }

  private async fetchWhole(position: number): Promise<void> {
    if (this.isFetching) return;
    this.isFetching = true;
    const answer = await fetchJson<{ text: string }>(this.address);
    this.isFetching = false;
    const text =
      answer instanceof Error
        ? `The value could not be loaded. ${answer.message}. Close it and open it to try again.`
        : answer.text;
    this.whole = { position, text };
    this.show(this.value);
  }
}

const boxes = new WeakMap<HTMLElement, ValueBox>();

export function emptyReplica(group: string, { name }: ReplicaView): HTMLElement {
  const box = new ValueBox(`api/replica/value?${new URLSearchParams({ group, name }).toString()}`);
  const header = element(
    "header",
    "",
    element("span", "muted", "Replica"),
    element("b", "", name),
    element("span", "muted extent"),
    element("span", "readers"),
  );
  const line = element("div", "replica", header, box.text, box.controls);
  boxes.set(line, box);
  return line;
}

export function fillReplica(line: HTMLElement, replica: ReplicaView, group: GroupView): void {
  const [figures, readers] = line.querySelectorAll(".extent, .readers");
  setText(figures, describeFigures(replica));
  showEach(
    readers,
    badgesOf(replica, group),
    () => badge("neutral", ""),
    (target, [tone, text]) => setBadge(target, tone, text),
  );
  boxes.get(line)?.show(replica.value);
}

function describeFigures({ position, size, sizeMax, value }: ReplicaView): string {
  if (value === null) return `Command ${formatCount(position)} · no member has sent its value`;
  const newest = value.position < position ? ` of ${formatCount(position)}` : "";
  const bytes = `${formatCount(size)} of ${formatCount(sizeMax)} bytes`;
  return `After command ${formatCount(value.position)}${newest} · takes ${bytes}`;
}

function badgesOf({ name, positions }: ReplicaView, group: GroupView): [Tone, string][] {
  const kinds = group.troubles
    .filter(({ subject }) => subject === `${group.name}/${name}`)
    .map(({ kind }) => kind);
  const badges: [Tone, string][] = [];
  if (kinds.includes("full")) badges.push(["bad", "full"]);
  else if (kinds.includes("near-limit")) badges.push(["warning", "near its limit"]);
  if (kinds.includes("commands-lost")) badges.push(["bad", "commands lost"]);
  const lagging = positions.filter(({ trouble, behind }) => trouble !== null || behind > 0);
  const restCount = positions.length - lagging.length;
  if (kinds.includes("forked")) badges.push(["bad", "forked"]);
  else if (restCount > 0) badges.push(["good", `${restCount} up to date`]);
  for (const { id, trouble, behind } of lagging) {
    badges.push(trouble ? ["bad", `${id}: ${trouble}`] : ["neutral", `${id}: ${behind} behind`]);
  }
  return badges;
}
