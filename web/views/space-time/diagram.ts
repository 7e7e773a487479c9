/** A space-time diagram: a line for each board, and an arrow for each message. */
import type { Handover } from "../../../firmware/core/order/wire.js";
import "./space-time.css";
import { NODES_MAX } from "../../../firmware/core/limits.js";
import { keyOf, type StampedEvent } from "../../../gateway/services/events/event.js";
import type { Cone } from "../../../gateway/services/events/graph.js";
import { element, setText } from "../dom.js";
import { formatCount } from "../format.js";
import { onThemeChange } from "../theme.js";
import { ConeSource } from "./cone-source.js";
import { type Controls, createControls, partsOf } from "./controls.js";
import { watchGestures } from "./gestures.js";
import { type Axis, type Lane, type Mark, Marks } from "./marks.js";
import { isDense, Painter } from "./paint.js";
import { Readout } from "./readout.js";
import { nearest, Scene } from "./scene.js";
import { TIME_OF_DAY, type TimeScale, timeSince } from "./time-scale.js";
import { Viewport } from "./viewport.js";

export interface SpaceTimeOptions {
  /** It follows the newest events until it is paused. Otherwise it opens at the first. */
  isLive?: boolean;
  /** Times count from this. Without it, they are times of day. */
  startMs?: number;
  /** The events' times are the simulator's own, not bounds. */
  hasTrueTime?: boolean;
  laneHeightPx?: number;
  /** Called with A, or A and B, whenever they change. */
  onPick?: (picks: StampedEvent[]) => void;
  /** More for the toolbar, such as export buttons. */
  actions?: Node[];
  /** For events that are only a part of the graph: a pick's cone in all of it. */
  coneOf?: (event: StampedEvent) => Promise<Cone | Error>;
  /** Called at each draw that comes near an end of the events, or follows the newest. */
  onReach?: (side: "older" | "newer") => void;
  onFollow?: () => void;
  /** Called when the reader chooses boards, with the event at their place unless they follow. */
  onBoards?: (parts: string[], middle: StampedEvent | undefined) => void;
}

/** Events to bring into view. They stay there through a change of layout or of width. */
export interface Stretch {
  events: StampedEvent[];
  axis: Axis;
  /** The least room for a step of Lamport time. The end of the stretch may then be out of view. */
  stepPxMin?: number;
}

const KEYS_HELP =
  "Space-time diagram. Arrow keys move between events, Enter picks one, Escape clears, " +
  "plus and minus zoom, Page Up and Page Down pan, Home and End go to either end.";
/** How far from the edge the first and the newest event sit, as a fraction of the width. */
const MARGIN = 0.04;
/** Room for the texts at the ends of a stretch. */
const STRETCH_MARGIN_PX = 50;
/** Reports arrive a little out of order, so the newest is looked for among this many. */
const NEWEST_AMONG = 16;
/** One board may send a backlog of old events, so its run is looked past for this many. */
const BACKLOG_EVENTS_MAX = 1000;
/** An end of the events is reached at any of so many, since a late one lies far beyond it. */
const END_EVENTS = 50;

export class SpaceTimeDiagram {
  readonly element: HTMLElement;
  private readonly canvas = element("canvas", "");
  private readonly controls: Controls;
  private readonly readout: Readout;
  private readonly timeScale: TimeScale;
  private readonly marks = new Marks();
  private readonly viewports = { time: new Viewport(12_000, 2), lamport: new Viewport(30, 4) };
  private events: readonly StampedEvent[] = [];
  private lanes: Lane[] = [];
  private axis: Axis = "lamport";
  private picks: Mark[] = [];
  private cursor: Mark | undefined;
  private counts = this.marks.relateTo(undefined);
  /** What the view keeps in sight as events come, until the reader moves it. */
  private anchor: "first" | "newest" | "all" | Stretch | undefined;
  private readonly cones: ConeSource | undefined;
  private note: string;
  private isDrawDue = false;
  private isPickDue = false;

  constructor(private readonly options: SpaceTimeOptions = {}) {
    this.timeScale = options.startMs === undefined ? TIME_OF_DAY : timeSince(options.startMs);
    this.anchor = options.isLive ? "newest" : "first";
    this.cones = options.coneOf && new ConeSource(options.coneOf, () => this.relate());
    this.note = options.isLive ? "loading…" : "";
    this.controls = createControls(options.isLive ?? false, options.actions ?? []);
    this.readout = new Readout(this.timeScale.format, options.hasTrueTime ?? false);
    Object.assign(this.canvas, { tabIndex: 0, role: "application", ariaLabel: KEYS_HELP });
    this.element = element(
      "div",
      "panel space-time",
      this.controls.bar,
      this.canvas,
      this.readout.element,
    );
    this.listen();
  }

  /** In order of arrival or of time, with no repeats. The picks stay, even if they are not among them. */
  setEvents(events: readonly StampedEvent[], handovers: Handover[] = []): void {
    this.events = events;
    this.hold(
      this.picks.map(({ event }) => event),
      handovers,
    );
    this.cones?.renew(this.picks[0]?.event);
    this.relate();
  }

  /** What the status line says of events that are not held. */
  setNote(note: string): void {
    this.note = note;
    this.requestDraw();
  }

  /** Picks an event that need not be held, and goes to it. Returns the boards that are then chosen. */
  pickFound(event: StampedEvent): string[] {
    const { filter } = this.controls;
    if (!isChosen(event.stamp.node, partsOf(filter.value))) filter.value = "";
    const [first] = this.picks;
    const isSecond = this.picks.length === 1 && keyOf(first.event.stamp) !== keyOf(event.stamp);
    this.hold(isSecond ? [first.event, event] : [event], this.marks.handovers);
    this.anchor = undefined;
    this.pickEvents(this.picks.map((pick) => pick.event));
    return partsOf(filter.value);
  }

  /** Moves to the last pick or the nearest event, if none is in view. */
  reveal(): void {
    if (this.anchor !== undefined || this.scene().marks.length > 0) return;
    const shown = this.lanes.flatMap(({ marks }) => marks);
    const nearest = this.nearestTo(this.viewport.valueAt(0.5), shown);
    const mark = this.picks.findLast(({ lane }) => lane.row !== undefined) ?? nearest;
    if (mark) this.viewport.place(mark[this.axis], 0.5);
  }

  restart(): void {
    this.setPicks([]);
    this.jumpTo("newest");
  }

  show(stretch: Stretch): void {
    this.controls.filter.value = "";
    this.controls.axis.value = stretch.axis;
    this.chooseLanes();
    this.chooseAxis();
    this.jumpTo(stretch);
    this.requestDraw();
  }

  /** The view moves only if it must, to show the last of them. */
  pickEvents(events: StampedEvent[]): void {
    this.cursor = undefined;
    this.setPicks(this.marksOf(events));
    this.isPickDue = true;
  }

  /** Makes the marks of the events and the picks. New events unfold the Lamport axis, so the view moves with it. */
  private hold(picked: StampedEvent[], handovers: Handover[]): void {
    const {
      marks,
      events,
      viewports: { lamport: viewport },
    } = this;
    const middle = viewport.valueAt(0.5);
    const landmark = nearest(marks.all, ({ lamport }) => Math.abs(lamport - middle));
    const fraction = viewport.fractionOf(landmark?.lamport ?? 0);
    const isListed = ({ stamp }: StampedEvent): boolean =>
      events.some(
        (each) => each.stamp.lamport === stamp.lamport && keyOf(each.stamp) === keyOf(stamp),
      );
    marks.replace(events.concat(picked.filter((event) => !isListed(event))), handovers);
    const kept = landmark && marks.named(landmark.event);
    if (kept) viewport.place(kept.lamport, fraction);
    this.cursor &&= marks.named(this.cursor.event);
    this.picks = picked.flatMap((event) => marks.named(event) ?? []);
    this.chooseLanes();
    this.chooseAxis();
  }

  private marksOf(events: StampedEvent[]): Mark[] {
    return events.flatMap((event) => this.marks.of(event) ?? []);
  }

  private listen(): void {
    const { controls, canvas } = this;
    const on = (target: EventTarget, type: string, act: () => void): void =>
      target.addEventListener(type, () => {
        act();
        this.requestDraw();
      });
    on(controls.filter, "input", () => {
      const middle = this.nearestTo(this.viewport.valueAt(0.5), this.marks.all);
      this.options.onBoards?.(
        partsOf(controls.filter.value),
        this.isFollowing ? undefined : middle?.event,
      );
      this.chooseLanes();
    });
    on(controls.axis, "change", () => this.chooseAxis());
    on(controls.zoomIn, "click", () => this.zoom(0.5));
    on(controls.zoomOut, "click", () => this.zoom(2));
    on(controls.fit, "click", () => (this.anchor = "all"));
    on(controls.pause, "click", () => this.togglePause());
    onThemeChange(() => this.requestDraw());
    new ResizeObserver(() => this.requestDraw()).observe(canvas);

    canvas.addEventListener("keydown", (event) => {
      const act = event.ctrlKey || event.metaKey || event.altKey ? undefined : this.keys[event.key];
      if (act === undefined) return;
      event.preventDefault();
      act();
      this.requestDraw();
    });
    watchGestures(canvas, {
      hover: (xPx, yPx) => {
        this.cursor = this.scene().markAt(xPx, yPx);
        this.requestDraw();
      },
      click: (xPx, yPx) => this.pick(this.scene().markAt(xPx, yPx)),
      pan: (byPx) => this.pan(byPx / this.scene().plotWidthPx),
      zoom: (factor, xPx) => this.zoom(factor, this.scene().fractionAt(xPx)),
    });
  }

  private readonly keys: Record<string, () => void> = {
    ArrowLeft: () => this.moveCursor(-1, 0),
    ArrowRight: () => this.moveCursor(1, 0),
    ArrowUp: () => this.moveCursor(0, -1),
    ArrowDown: () => this.moveCursor(0, 1),
    Enter: () => this.pick(this.cursor),
    Escape: () => this.pick(undefined),
    PageUp: () => this.pan(-0.8),
    PageDown: () => this.pan(0.8),
    Home: () => this.jumpTo("first"),
    End: () => this.jumpTo("newest"),
    "+": () => this.zoom(0.5),
    "=": () => this.zoom(0.5),
    "-": () => this.zoom(2),
    "0": () => this.jumpTo("all"),
    " ": () => this.togglePause(),
  };

  private get viewport(): Viewport {
    return this.viewports[this.axis];
  }

  private get isFollowing(): boolean {
    return this.anchor === "newest" || this.anchor === "all";
  }

  private scene(): Scene {
    return new Scene(
      this.lanes,
      this.axis,
      this.viewport,
      this.canvas.clientWidth,
      this.options.laneHeightPx,
    );
  }

  private chooseLanes(): void {
    const parts = partsOf(this.controls.filter.value);
    this.lanes = this.marks.lanes.filter(({ node }) => isChosen(node, parts)).slice(0, NODES_MAX);
    for (const lane of this.marks.lanes) lane.row = undefined;
    this.lanes.forEach((lane, row) => (lane.row = row));
  }

  /** The event in the middle, or the pick, stays in view through a change of layout. */
  private chooseAxis(): void {
    const axis = this.marks.hasTime ? (this.controls.axis.value as Axis) : "lamport";
    this.controls.axis.hidden = !this.marks.hasTime;
    if (axis === this.axis) return;
    const kept = this.picks[0] ?? this.nearestTo(this.viewport.valueAt(0.5), this.marks.all);
    this.axis = axis;
    if (kept) this.viewport.place(kept[axis], 0.5);
  }

  private nearestTo(value: number, marks: Mark[]): Mark | undefined {
    return nearest(marks, (mark) => Math.abs(mark[this.axis] - value)) ?? marks[0];
  }

  /** The third pick starts again, and picking nothing clears. */
  private pick(mark: Mark | undefined): void {
    if (mark === undefined) return this.setPicks([]);
    this.anchor = undefined;
    const isSecond = this.picks.length === 1 && this.picks[0] !== mark;
    this.setPicks(isSecond ? [this.picks[0], mark] : [mark]);
  }

  private setPicks(picks: Mark[]): void {
    this.picks = picks;
    this.cones?.pick(picks[0]?.event);
    this.options.onPick?.(picks.map(({ event }) => event));
    this.relate();
  }

  private relate(): void {
    const [first] = this.picks;
    const cone = this.cones ? this.cones.cone : first && this.marks.coneOf(first);
    this.counts = this.marks.relateTo(first, cone);
    this.requestDraw();
  }

  private moveCursor(along: number, across: number): void {
    const { cursor, viewport, axis } = this;
    this.settle();
    if (cursor?.lane.row === undefined) {
      const edge = viewport.valueAt(this.anchor === "newest" ? 1 : 0);
      this.cursor = this.nearestTo(
        edge,
        this.lanes.flatMap(({ marks }) => marks),
      );
    } else if (along !== 0) {
      this.cursor = cursor.lane.marks[cursor.lane.marks.indexOf(cursor) + along] ?? cursor;
    } else {
      const lane = this.lanes[cursor.lane.row + across] ?? cursor.lane;
      this.cursor = lane === cursor.lane ? cursor : this.nearestTo(cursor[axis], lane.marks);
    }
    if (this.cursor === undefined) return;
    this.anchor = undefined;
    const fraction = viewport.fractionOf(this.cursor[axis]);
    viewport.place(this.cursor[axis], Math.min(Math.max(fraction, MARGIN), 1 - MARGIN));
  }

  private jumpTo(anchor: "first" | "newest" | "all" | Stretch): void {
    this.anchor = anchor;
    this.cursor = undefined;
  }

  private togglePause(): void {
    if (this.options.isLive) this.anchor = this.isFollowing ? undefined : "newest";
  }

  private pan(byFraction: number): void {
    const { viewport } = this;
    const [first, last] = this.extent();
    this.anchor = undefined;
    const middle = viewport.valueAt(0.5 + byFraction);
    const reach = viewport.span * (0.5 - MARGIN);
    viewport.place(Math.min(Math.max(middle, first - reach), last + reach), 0.5);
    this.requestDraw();
  }

  /** About the pointer, or else the cursor, the pick or the middle. */
  private zoom(factor: number, atFraction?: number): void {
    const [first, last] = this.extent();
    const focus = this.cursor ?? this.picks.at(-1);
    const focusFraction = focus ? this.viewport.fractionOf(focus[this.axis]) : 0.5;
    const fraction = atFraction ?? (focusFraction >= 0 && focusFraction <= 1 ? focusFraction : 0.5);
    if (atFraction !== undefined || this.anchor === "all" || typeof this.anchor === "object") {
      this.anchor = undefined;
    }
    this.viewport.zoom(factor, fraction, 4 * Math.max(last - first, 10));
    this.requestDraw();
  }

  private extent(marks: Mark[] = this.marks.all): [first: number, last: number] {
    let [first, last] = [Infinity, -Infinity];
    for (const mark of marks) {
      if (mark.lane.row === undefined) continue;
      first = Math.min(first, mark[this.axis]);
      last = Math.max(last, mark[this.axis]);
    }
    return first <= last ? [first, last] : [this.viewport.from, this.viewport.to];
  }

  /** Moves the view to its anchor. */
  private settle(): void {
    const { anchor, viewport } = this;
    if (this.lanes.length === 0) return;
    if (anchor === "all") viewport.fit(...this.extent());
    if (anchor === "first") viewport.place(this.extent()[0], MARGIN);
    if (anchor === "newest") viewport.place(this.extent(this.newest())[1], 1 - MARGIN);
    if (typeof anchor === "object") this.fitStretch(anchor);
  }

  private fitStretch({ events, stepPxMin }: Stretch): void {
    const { viewport, axis } = this;
    const { plotWidthPx } = this.scene();
    const [first, last] = this.extent(this.marksOf(events));
    const margin = Math.min(STRETCH_MARGIN_PX / plotWidthPx, 0.1);
    const pad = ((last - first) * margin) / (1 - 2 * margin);
    viewport.fit(first - pad, last + pad);
    if (axis === "time" || stepPxMin === undefined || viewport.span * stepPxMin <= plotWidthPx)
      return;
    viewport.span = plotWidthPx / stepPxMin;
    viewport.place(first, margin);
  }

  private revealPick(): void {
    const value = this.picks.at(-1)?.[this.axis];
    this.isPickDue = false;
    if (value === undefined || Math.abs(this.viewport.fractionOf(value) - 0.5) <= 0.5 - MARGIN)
      return;
    this.anchor = undefined;
    this.viewport.place(value, 0.5);
  }

  /** By arrival, so that one event with a wild time cannot hold the view for good. */
  private newest(): Mark[] {
    const found: Mark[] = [];
    for (let at = this.events.length - 1; at >= 0 && found.length < BACKLOG_EVENTS_MAX; at--) {
      const mark = this.marks.of(this.events[at]);
      if (mark?.lane.row === undefined) continue;
      if (found.push(mark) >= NEWEST_AMONG && mark.lane !== found[0].lane) break;
    }
    return found;
  }

  private requestDraw(): void {
    if (!this.isDrawDue) requestAnimationFrame(() => this.draw());
    this.isDrawDue = true;
  }

  private draw(): void {
    this.isDrawDue = false;
    if (this.canvas.clientWidth === 0) return;
    this.settle();
    if (this.isPickDue) this.revealPick();
    const scene = this.scene();
    const emphasis = { picks: this.picks, cursor: this.cursor };
    new Painter(this.canvas, scene).paint(
      emphasis,
      this.timeScale,
      this.marks.lamportAxis,
      this.options.hasTrueTime ?? false,
    );
    this.readout.show(emphasis, this.counts, this.marks.handovers, this.cones?.doubt);
    this.controls.pause.ariaPressed = String(!this.isFollowing);
    setText(this.controls.status, describeScene(scene, this.marks, this.note));
    this.askForMore();
  }

  private askForMore(): void {
    const { anchor, axis, events, viewport, options } = this;
    if (anchor === "newest") options.onFollow?.();
    const [oldest, newest] = [events.slice(0, END_EVENTS), events.slice(-END_EVENTS)];
    const reachesOlder = this.marksOf(oldest).some((mark) => mark[axis] >= viewport.from);
    if (reachesOlder || anchor === "first") options.onReach?.("older");
    if (this.marksOf(newest).some((mark) => mark[axis] <= viewport.to)) options.onReach?.("newer");
  }
}

function isChosen(node: string, parts: string[]): boolean {
  return parts.length === 0 || parts.some((part) => node.toLowerCase().includes(part));
}

function describeScene(scene: Scene, { all, lanes }: Marks, note: string): string {
  if (scene.lanes.length === 0 && note !== "") return note[0].toUpperCase() + note.slice(1);
  const parts = [`${formatCount(scene.marks.length)} of ${formatCount(all.length)} events in view`];
  if (scene.lanes.length < lanes.length) {
    parts.push(`${scene.lanes.length} of ${formatCount(lanes.length)} boards`);
  }
  if (isDense(scene)) parts.push("zoom in for the messages");
  if (note !== "") parts.push(note);
  return parts.join(" · ");
}
