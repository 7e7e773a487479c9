import type { Logger } from "pino";
import { GROUP_STATUS_TOPIC } from "../../firmware/core/group/wire.js";
import { ASK_REPORT } from "../../firmware/core/desk-wire.js";
import { DESK_TOPIC, REPLY_TOPIC, STATUS_TOPIC } from "../../firmware/core/wire.js";
import { EventInbox } from "./event-inbox.js";
import type { GroupService } from "../groups/group-service.js";
import type { ViewChanges } from "../groups/group-views.js";
import type { HostClock } from "../host/clock.js";
import type { Publish } from "../network/publish.js";
import type { Consoles } from "../services/fleet/consoles.js";
import type { GatewayTime } from "../services/era-clock.js";
import { parseReport, withoutText } from "../services/fleet/app-report.js";
import { Fleet, type FleetChanges } from "../services/fleet/fleet.js";
import type { NodeRow, SyncSample } from "../services/fleet/node-row.js";
import { bootsAnnouncedBy } from "../services/fleet/reboots.js";
import { type Exchange, TimeService } from "../services/time-service.js";
import { VerifyReports } from "./verify-reports.js";

/** A sweep, and the skew after it, visit every board while replies wait: once a second for 10,000. */
const SWEEP_GAP_MS_PER_BOARD = 0.1;
/** A longer wait between ticks means that the host or the process was suspended. */
const PAUSE_MS_MIN = 5000;

/** The services of one prefix on the host's clock. It does not know which broker feeds it. */
export class Site {
  readonly time = new TimeService();
  readonly fleet = new Fleet();
  readonly eventInbox = new EventInbox();
  readonly verifyReports = new VerifyReports(() => this.#clock.nowMs());
  consoles: Consoles | undefined;
  readonly groups: GroupService;
  readonly stamp: () => GatewayTime | undefined;
  readonly #prefix: string;
  readonly #clock: HostClock;
  readonly #log: Logger;
  readonly #onSample: (sample: SyncSample) => void;
  /** Each is logged once, however long it lasts. */
  readonly #clashingRows = new WeakSet<NodeRow>();
  readonly #failedRows = new WeakSet<NodeRow>();
  #nextSweepMs = 0;
  #tickedMs = Infinity;
  #isStopping = false;

  constructor(
    prefix: string,
    clock: HostClock,
    groups: GroupService,
    log: Logger,
    onSample: (sample: SyncSample) => void,
  ) {
    this.stamp = () => clock.stamp();
    this.groups = groups;
    this.#prefix = prefix;
    this.#clock = clock;
    this.#log = log;
    this.#onSample = onSample;
  }

  monotonicMs(): number {
    return this.#clock.monotonicMs();
  }

  /** A caller that may be given replays passes `record`, and calls `recordExchange` for news. */
  takeRequest(
    id: string,
    payload: string,
    received: GatewayTime,
    publish: Publish,
    record = (exchange: Exchange): void => this.recordExchange(id, exchange),
  ): void {
    const exchange = this.time.answer(payload, received, this.stamp, (request) => {
      this.consoles?.noteBoot(id, request.boot);
      return this.#clock.hear(id, request, received);
    });
    if (exchange === undefined) return;
    publish(this.#prefix + REPLY_TOPIC + id, exchange.reply);
    const row = exchange.request.sequence === 1 && this.fleet.row(id);
    if (row && this.fleet.apps.isAskedAtOnce(row))
      publish(this.#prefix + DESK_TOPIC + id, ASK_REPORT);
    record(exchange);
  }

  recordExchange(id: string, exchange: Exchange): void {
    const sample = this.fleet.recordExchange(id, exchange);
    if (sample !== undefined) this.#onSample(sample);
  }

  takeLeave(id: string, payload: string): void {
    const received = this.stamp();
    if (received !== undefined && !this.#isStopping) this.fleet.recordLeave(id, payload, received);
  }

  /** The wills that follow come of the gateway closing its connections, and say nothing of boards. */
  beginStop(): void {
    this.#isStopping = true;
  }

  takeFromApp(id: string, payload: Buffer | string): void {
    const text = String(payload);
    const bootCount = bootsAnnouncedBy(text);
    if (bootCount !== undefined) this.fleet.expectBoots(id, bootCount, this.monotonicMs());
    const report = parseReport(text);
    const received = report && this.stamp();
    if (received) this.fleet.recordReport(id, report, received);
    this.consoles?.take(id, text);
  }

  /** Call it a few times a second. Returns what changed since the last call. */
  tick(): FleetChanges {
    this.#clock.tick();
    this.consoles?.expire();
    this.fleet.noteEra(this.#clock.era);
    const monotonicMs = this.#clock.monotonicMs();
    const pauseMs = monotonicMs - this.#tickedMs;
    this.#tickedMs = monotonicMs;
    if (pauseMs > PAUSE_MS_MIN) this.fleet.excuseSilence(pauseMs);
    if (monotonicMs >= this.#nextSweepMs) {
      this.fleet.sweep(monotonicMs, this.#clock.nowMs());
      this.#nextSweepMs = monotonicMs + this.fleet.size * SWEEP_GAP_MS_PER_BOARD;
    }
    const changes = this.fleet.takeChanges();
    for (const row of changes.rows) this.#logTrouble(row);
    return changes;
  }

  publishRows(rows: NodeRow[], publish: Publish): void {
    for (const row of rows) {
      // Every login can read these.
      const lastError = row.lastError !== null && withoutText(row.lastError, row.lastErrorPlace);
      const json = JSON.stringify(lastError ? { ...row, lastError } : row);
      publish(this.#prefix + STATUS_TOPIC + row.id, json);
    }
  }

  askForReports(publish: Publish): void {
    for (const id of this.fleet.apps.takeIdsToAsk()) {
      publish(this.#prefix + DESK_TOPIC + id, ASK_REPORT);
    }
  }

  publishGroups(views: ViewChanges["published"], publish: Publish): void {
    for (const { name, json } of views) publish(this.#prefix + GROUP_STATUS_TOPIC + name, json);
  }

  #logTrouble(row: NodeRow): void {
    if (!row.clash) {
      this.#clashingRows.delete(row);
    } else if (!this.#clashingRows.has(row)) {
      this.#clashingRows.add(row);
      this.#log.warn({ id: row.id }, "Two boards share one id");
    }
    if (row.auditFailures > 0 && !this.#failedRows.has(row)) {
      this.#failedRows.add(row);
      this.#log.warn({ id: row.id }, "A board's bounds were proved wrong: check its rating");
    }
  }
}
