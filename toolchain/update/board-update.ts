/** One board's share of `updateBench`, from the first question to the result in words. */
import type { MqttClient } from "mqtt";
import type { BenchNode } from "../bench/types.js";
import type { Build } from "../install/build-id.js";
import type { Phase } from "./conversation.js";
import {
  describeOutcome,
  EARLIER_RELEASE,
  EXPOSED,
  OTHER_FOLDER,
  STOPPED,
  UNKNOWN_BOARD,
} from "./describe.js";
import type { Release } from "./release.js";
import type { RemoteBoard } from "./remote-board.js";
import { Sender } from "./sender.js";

/** For a board whose row gives no hope of an answer. It may only be reconnecting. */
const DOUBTFUL_ANSWER_MS = 5000;

const STAGES: Record<Phase, string> = {
  asking: "asking",
  ready: "waiting for its turn",
  restarting: "restarting into its updater",
  sending: "sending",
  trial: "trying the new app",
  undoing: "rolling back",
};

export interface UpdateOptions {
  isRollback: boolean;
  keepsSettings: boolean;
  /** How long a new app has to sync, and must then run without an error. */
  syncMs: number;
  steadyMs: number;
  wifiPassword?: string;
  mqttPassword?: string;
  /** As the operator. It is called once every app is built, and the client is ended here. */
  connect(): Promise<MqttClient>;
  /** Undefined if the data folder has none for the board. */
  keyOf(id: string): string | undefined;
  nextCounter(boardCounter: number): number;
  keepBuild(build: Build): Promise<void>;
  describeReport(report: string): string;
  /** Calls off every board that is not yet trying its new app. */
  signal: AbortSignal;
  /** `stage` changes a few times for each board, and `detail` with each file. */
  onProgress(id: string, stage: string, fraction: number, detail: string): void;
  /** Once for each board, as soon as it is known. */
  onResult(result: UpdateResult): void;
}

export interface UpdateResult {
  id: string;
  ok: boolean;
  message: string;
}

export class BoardUpdate {
  isOver = false;

  constructor(
    readonly board: RemoteBoard,
    readonly node: BenchNode,
    private readonly release: Release | undefined,
    private readonly options: UpdateOptions,
  ) {}

  /** Changes nothing on the board. It ends the update of one that is unchanged, or cannot take it. */
  async survey(): Promise<void> {
    const { board, release, options } = this;
    const { id, row } = board;
    const key = options.keyOf(id);
    const isEarlier = row?.appErrors === null;
    if (options.signal.aborted) return this.#end(false, STOPPED);
    if (isEarlier && (board.isAsleep || !key)) return this.#end(false, EARLIER_RELEASE);
    if (!key) return this.#end(false, row ? OTHER_FOLDER : UNKNOWN_BOARD);
    if (row?.condition === "id clash") {
      return this.#end(false, "Two running boards have this id. Flash each with its own.");
    }
    const isExpected = (row?.online || board.isAsleep) && !isEarlier;
    board.sender = new Sender({
      ...options,
      key,
      planFor: release && ((inventory) => release.planFor(inventory, key)),
      firstAnswerMs: isExpected ? undefined : DOUBTFUL_ANSWER_MS,
      waitsForTurn: true,
    });
    board.noteSleep();
    await this.#run();
  }

  async finish(): Promise<boolean> {
    this.board.act((sender, nowMs) => sender.proceed(nowMs));
    return this.#run();
  }

  async leaveAlone(first: BoardUpdate): Promise<void> {
    if (this.options.signal.aborted) return void (await this.#run());
    this.cancel();
    await this.board.run(() => {});
    this.#end(false, `Left alone, since ${first.board.id} went first and failed.`);
  }

  cancel(): void {
    this.board.act((sender, nowMs) => sender.cancel(nowMs));
  }

  /** Whether it has ended well. */
  async #run(): Promise<boolean> {
    const { board, release, options } = this;
    const appBefore = board.row?.app;
    await board.run(() => this.#showProgress());
    const outcome = board.sender?.outcome;
    if (!outcome) return false;
    const isDone = ["kept", "unchanged", "undone"].includes(outcome.kind);
    if (isDone) await board.refreshRow();
    const { row } = board;
    const buildId = release?.build.id;
    const message = describeOutcome(outcome, { ...options, row, buildId });
    // A row that still has the other build says nothing of this one.
    const isCurrent = release ? row?.app === buildId : row?.app !== appBefore;
    const isThrowing = isDone && isCurrent && row?.diagnoses.includes("throwing");
    const troubles = [
      ...(isThrowing ? [`But the app is throwing: ${row?.lastError}.`] : []),
      ...("isExposed" in outcome && outcome.isExposed ? [EXPOSED] : []),
    ];
    const isOk = isDone && troubles.length === 0;
    this.#end(isOk, [message, ...troubles].join(" "));
    return isOk;
  }

  #showProgress(): void {
    const { id, row } = this.board;
    const { progress, isAsleep } = this.board.sender as Sender;
    const { phase, file, fraction } = progress;
    const wake = new Date(row?.asleepUntilMs ?? 0).toTimeString().slice(0, 8);
    const isAwaited = isAsleep && phase !== "ready";
    const stage = isAwaited ? `asleep until ${wake}, and waited for` : STAGES[phase];
    this.options.onProgress(id, stage, fraction, phase === "sending" ? file : "");
  }

  #end(ok: boolean, message: string): void {
    this.isOver = true;
    this.options.onResult({ id: this.board.id, ok, message });
  }
}
