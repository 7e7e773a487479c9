/**
 * The witness of one replica. It runs no reducer: it stores the first digest that it is given for
 * each command, holds every reader to that, and drops commands under a state that has that digest.
 * docs/internals/replica-protocol.md argues why nothing is lost.
 */
import {
  type AnswerFields,
  APPLIED,
  NO_DIGEST,
  NO_LIMIT,
  NO_SEQUENCE,
  NOTHING,
  OUT_OF_MEMORY,
  OUTGREW,
  SETTLED,
  STATE_SIZE_MAX,
  STATE_WORK_MAX,
  THREW,
  UPLOAD,
} from "../../../firmware/core/replica/wire.js";
import { isOverruled } from "./replica-dissent.js";
import { shortened } from "./replica-epochs.js";
import { type CommandRow, NO_BOOT, type ReplicaLog } from "./replica-log.js";
import { Losses } from "./replica-losses.js";
import type { ReplicaReport } from "./replica-message.js";
import { type Body, BODY_AND_LINEAGE_BYTES_MAX, Reader } from "./replica-reader.js";
import { Recovery, type RecoveryHost } from "./replica-recovery.js";
import { Upload } from "./replica-upload.js";

/** What a replica needs to know of its group. */
export interface ReplicaHost extends RecoveryHost {
  isSeated(id: string, boot: number): boolean;
  /** The lease of that boot, or 0 if it has no seat. */
  leaseMsOf(id: string, boot: number): number;
  /** Call it as a message goes. Its result tells whether that boot has read past it. */
  trackMessageTo(id: string, boot: number): () => boolean;
  /** As `Seat.isQuick`. */
  isQuick(id: string, nowMs: number): boolean;
  /** Logged, and not yet passed by a horizon. */
  isPending(id: string, boot: number, sequence: number): boolean;
  /** That login has not used up its share of the disk. */
  hasRoom(id: string): boolean;
  /** Nor its share of the memory. */
  mayHoldMore(id: string): boolean;
  /** A member may still turn up with commands that the file has lost. */
  isAwaitingSurvivors(nowMs: number): boolean;
}

interface Value {
  position: number;
  text: string;
}

/** A state is uploaded, and put in their place, after this many commands. */
const COMMANDS_PER_BASE = 32;
/** The log waits until it is this long for a reader that lags, or a submitter that has not heard. */
const PATIENT_LENGTH_MAX = 256;
/** And until it is this long for members that may know more than the file. */
const SURVIVORS_LENGTH_MAX = 2000;
/** Format 1 let a state grow without a limit, and such a state must still be taken. */
const UPLOAD_LENGTH_MAX = 4 * STATE_SIZE_MAX;
const READERS_MAX = 64;
const INCIDENTS_MAX = 8;
/** An answer is sent again no sooner than this share of the reader's lease, unless it asks. */
const RESEND_SHARE_OF_LEASE = 1 / 5;
/** Between two rereadings that settle nothing, by whether the log is short. */
const REREAD_LEASES = { short: 2, long: 60 };

export class Replica {
  /** By id, the last to arrive last. One that has lost its seat stays, for what it has heard. */
  readonly readers = new Map<string, Reader>();
  /** The newest state that has been uploaded. */
  value: Value | undefined;
  /** The latest changes of history, oldest first. */
  incidents: { text: string; atMs: number }[] = [];
  readonly losses: Losses;
  readonly recovery: Recovery;
  upload: Upload | undefined;
  /** A command was rejected for its size, and none has gone through since. */
  isStateFull = false;
  private valueAtMs = -Infinity;
  private nextBase: Value | undefined;
  /** The first command without a digest, and since when only its submitter has been shown it. */
  private turn = { position: 0, sinceMs: 0 };
  private dispute: { position: number; rereadAtMs: number } | undefined;

  constructor(
    readonly log: ReplicaLog,
    private readonly host: ReplicaHost,
    nowMs: number,
  ) {
    this.losses = new Losses(log, nowMs);
    this.recovery = new Recovery(log, this.losses, host, nowMs);
    this.showBase();
  }

  get live(): Reader[] {
    return [...this.readers.values()].filter(({ id, boot }) => this.host.isSeated(id, boot));
  }

  /** The least that a member can take, unless that member cannot even hold the state as it is. */
  get limit(): { sizeMax: number; workMax: number } {
    const able = this.live.filter(
      ({ standing, report }) => standing === "reading" && report.trouble !== OUT_OF_MEMORY,
    );
    const limits = [
      { sizeMax: STATE_SIZE_MAX, workMax: STATE_WORK_MAX },
      ...this.log.head.sizesMax.map(([, sizeMax, workMax]) => ({ sizeMax, workMax })),
      ...able.map(({ report }) => report),
    ];
    return {
      sizeMax: Math.min(...limits.map(({ sizeMax }) => sizeMax)),
      workMax: Math.min(...limits.map(({ workMax }) => workMax)),
    };
  }

  hear(id: string, boot: number, report: ReplicaReport, nowMs: number): void {
    const known = this.readers.get(id);
    const reader = known?.boot === boot ? known : this.admit(id, boot, report, nowMs);
    if (report.serial < reader.report.serial) return;
    const isRepeat = reader === known && report.serial === reader.report.serial;
    if (!isRepeat && reader.noticeSerial === reader.report.serial) {
      this.losses.noteTold(id, reader.notice);
      this.tell(reader, "");
    }
    // Answering every repeat would double the traffic for as long as there is any.
    if (!isRepeat || reader.isPastAnswer()) {
      reader.hasAsked = true;
      reader.isBusy = reader.hasHeardOfStoring = false;
      if (nowMs - (reader.stalledAtMs ?? nowMs) > reader.leaseMs) reader.stalledAtMs = undefined;
    }
    reader.report = report;
    this.takeOutcome(reader, nowMs);
    this.place(reader, nowMs);
    if (
      reader.standing === "reading" &&
      !reader.isStopped &&
      report.position >= this.log.digestedEnd
    )
      this.log.noteSizeMax(id, report.sizeMax, report.workMax);
    if (this.upload?.reader === reader) this.advanceUpload(nowMs);
    else this.considerUpload(reader, nowMs);
    this.judgeRestore(nowMs);
    this.settleDispute(nowMs);
    this.dropCommands(nowMs);
  }

  /** False when it is at rest, and so has nothing to store or send. */
  sweep(nowMs: number): boolean {
    this.losses.sweep(nowMs);
    if (!this.judgeRestore(nowMs) && this.isAtRest()) return false;
    if (this.upload?.isStalled(nowMs)) {
      this.upload.reader.stalledAtMs = nowMs;
      this.upload = undefined;
      this.askSurvivors(nowMs);
    }
    for (const reader of this.readers.values()) {
      if (!this.host.isSeated(reader.id, reader.boot)) reader.wasUnseated = true;
      const isLate = nowMs - reader.answeredAtMs >= reader.leaseMs * RESEND_SHARE_OF_LEASE;
      if (isLate && reader.isPastAnswer()) reader.isBusy = false;
    }
    if (!this.upload) this.refreshValue(nowMs);
    this.compareInitials();
    this.settleDispute(nowMs);
    this.dropCommands(nowMs);
    return true;
  }

  /** Each reader's next answer, if one is due. */
  takeAnswers(nowMs: number): [Reader, AnswerFields][] {
    const { durable } = this.log;
    const answers: [Reader, AnswerFields][] = [];
    if (!durable) return answers;
    for (const reader of this.live) {
      if (reader.notice === "") this.tell(reader, this.losses.owedTo(reader.id) ?? "");
      if (reader.isBusy || (reader.isStopped && !reader.hasAsked)) continue;
      const answer = this.answerFor(reader, durable, nowMs);
      if (answer) answers.push([reader, answer]);
    }
    return answers;
  }

  reset(nowMs: number): void {
    this.log.reset();
    this.isStateFull = false;
    this.incidents = [];
    this.recovery.endDoubt();
    this.startOver(nowMs);
  }

  /** Members that differ in `initial`, while no command has yet given a digest to hold them to. */
  unlikeInitials(): Reader[] {
    if (this.log.digestAt(this.log.digestedEnd) !== NO_DIGEST) return [];
    const readers = this.live.filter(
      ({ standing, report }) => standing === "reading" && report.position === this.log.digestedEnd,
    );
    return readers.filter(({ report }) =>
      readers.some(
        (other) => other.report.version === report.version && other.report.digest !== report.digest,
      ),
    );
  }

  private judgeRestore(nowMs: number): boolean {
    return this.recovery.judge(nowMs, this.upload?.reader.standing === "ahead");
  }

  private isAtRest(): boolean {
    const { end } = this.log;
    if (this.nextBase || this.upload || this.dispute) return false;
    for (const reader of this.readers.values()) {
      if (!this.host.isSeated(reader.id, reader.boot)) reader.wasUnseated = true;
      else if (reader.isBusy || reader.report.position !== end) return false;
      else if (this.value?.position !== end || this.log.digestAt(end) === NO_DIGEST) return false;
    }
    return true;
  }

  private admit(id: string, boot: number, report: ReplicaReport, nowMs: number): Reader {
    const reader = new Reader(id, boot, this.host.leaseMsOf(id, boot), report);
    // One that was reading before this start goes on where it was, if the log goes that far.
    reader.historyEnd =
      report.serial > 0 ? Math.min(report.position, this.log.end) : this.historyEndFor(reader);
    this.readers.delete(id);
    this.readers.set(id, reader);
    if (this.readers.size > READERS_MAX) {
      const gone = [...this.readers.values()].find(
        (each) => !this.host.isSeated(each.id, each.boot),
      );
      if (gone) this.readers.delete(gone.id);
    }
    this.recovery.meet(reader, nowMs);
    return reader;
  }

  /** Its own commands are news to it, however long they have waited. */
  private historyEndFor(reader: Reader): number {
    const { log } = this;
    const from = Math.max(log.base.position, Math.min(reader.report.position, log.end));
    const ownAt = log.after(from).findIndex((row) => reader.submitted(row));
    return ownAt < 0 ? log.end : from + ownAt;
  }

  private tell(reader: Reader, notice: string): void {
    reader.notice = notice;
    reader.noticeSerial = undefined;
  }

  /** The first digest for a command stands. */
  private takeOutcome(reader: Reader, nowMs: number): void {
    const { log } = this;
    const { position, digest, outcome } = reader.report;
    const row = log.at(position);
    if (!row || position > log.digestedEnd + 1 || outcome === SETTLED) return;
    // After an overruling, its digest is of a state that no longer counts.
    if (reader.standing === "astray" && !reader.isFirst) return;
    if (position > log.kinshipOf(reader.report.lineage).fork) return;
    const isSubmitter = reader.submitted(row);
    const isRejected = outcome === OUTGREW || (isSubmitter && outcome === THREW);
    if (position > log.digestedEnd) {
      if (outcome !== THREW && !row.isRejected) this.isStateFull = outcome === OUTGREW;
      const isVoid =
        row.acknowledgedAs === "changed"
          ? digest === log.digestAt(position - 1)
          : outcome !== APPLIED;
      if (row.acknowledgedAs && !row.isRejected && isVoid)
        this.losses.report(`${position}, which was acknowledged and does nothing now`, nowMs);
      log.settleNext({
        digest,
        by: reader.id,
        isVouched: isSubmitter || undefined,
        isRejected: isRejected || undefined,
      });
    } else if (isSubmitter && !row.isVouched && digest === row.digest) {
      log.vouch(position, isRejected);
    }
  }

  private place(reader: Reader, nowMs: number): void {
    const { log } = this;
    const { position, digest, lineage } = reader.report;
    const kinship = log.kinshipOf(lineage);
    const { fork, isHeld } = kinship;
    if (position <= log.base.position) reader.mustReread = false;
    if (!isHeld) {
      const hasRoom = log.isStored || this.host.hasRoom(reader.id);
      const mayJoin = kinship.isJoinable && fork >= log.base.position && hasRoom;
      reader.standing = mayJoin && position > fork ? "ahead" : "astray";
      // Another may yet bring what it knows of, and had not read.
      const mayWait = mayJoin && (position > fork || this.recovery.isWaiting(reader.id));
      if (mayWait || this.recovery.isWrittenOff(reader)) return;
      this.recovery.writeOff(reader);
      if (position > fork || kinship.isUnproven || !mayJoin)
        this.recovery.giveUpOn(reader, kinship, nowMs);
      return;
    }
    const stored = log.digestAt(position);
    const isAtInitial = position === log.base.position && stored === NO_DIGEST;
    const isReading = fork >= 0 && (digest === stored || isAtInitial) && !reader.mustReread;
    reader.standing = isReading ? "reading" : "astray";
    // It reads again from the base, and its app must not see the state go back.
    if (!isReading)
      reader.historyEnd = Math.max(reader.historyEnd, Math.min(position, log.digestedEnd));
    const { resetAt = 0 } = log.head;
    if (position < resetAt && lineage && reader.toldResetAt !== resetAt) {
      reader.toldResetAt = resetAt;
      this.tell(reader, `reset: by the operator, after command ${resetAt - 1}`);
    }
  }

  private considerUpload(reader: Reader, nowMs: number): void {
    const { position, piece, offset } = reader.report;
    const { log, upload } = this;
    if (!this.host.mayHoldMore(reader.id) || reader.stalledAtMs !== undefined) return;
    if (reader.standing === "ahead") {
      if (upload?.reader.standing === "ahead" && upload.position >= position) return;
    } else {
      if (upload || !this.canUpload(reader)) return;
      const isBaseDue = !this.nextBase && position >= log.base.position + COMMANDS_PER_BASE;
      if (!isBaseDue && !(piece !== "" && offset === 0)) return;
    }
    this.upload = new Upload(reader, UPLOAD_LENGTH_MAX, nowMs);
    this.advanceUpload(nowMs);
  }

  private canUpload({ standing, report }: Reader): boolean {
    const isNew = report.position > (this.value?.position ?? -1);
    return standing === "reading" && report.position === this.log.digestedEnd && isNew;
  }

  /** For the operator's eyes, once a lease at most, from the member with the most memory. */
  private refreshValue(nowMs: number): void {
    if (this.value?.position === this.log.digestedEnd) return;
    const able = this.live.filter(
      (each) =>
        this.canUpload(each) && !each.isStopped && !each.isBusy && each.stalledAtMs === undefined,
    );
    const [reader] = able.sort((a, b) => b.report.sizeMax - a.report.sizeMax);
    if (!reader || nowMs - this.valueAtMs < reader.leaseMs) return;
    this.valueAtMs = nowMs;
    this.upload = new Upload(reader, UPLOAD_LENGTH_MAX, nowMs);
  }

  private advanceUpload(nowMs: number): void {
    const upload = this.upload as Upload;
    const { reader, position } = upload;
    const isWanted = reader.standing !== "astray" && this.host.mayHoldMore(reader.id);
    const progress = isWanted ? upload.advance(nowMs) : "failed";
    if (progress === "going") return;
    this.upload = undefined;
    if (progress === "failed") return;
    if (reader.standing === "ahead") return this.recover(upload, nowMs);
    this.value = { position, text: upload.text };
    this.valueAtMs = nowMs;
    if (position >= this.log.base.position + COMMANDS_PER_BASE) this.nextBase ??= this.value;
  }

  private recover(upload: Upload, nowMs: number): void {
    this.noteIncident(this.recovery.recover(upload, nowMs), nowMs);
    this.startOver(nowMs);
    this.askSurvivors(nowMs);
  }

  private noteIncident(text: string, atMs: number): void {
    const others = this.incidents.filter((each) => each.text !== text);
    this.incidents = [...others, { text, atMs }].slice(-INCIDENTS_MAX);
  }

  private askSurvivors(nowMs: number): void {
    for (const each of this.live) if (each.standing === "ahead") this.considerUpload(each, nowMs);
  }

  /** After a change of history, nothing that was known of the readers or the state holds. */
  private startOver(nowMs: number): void {
    this.nextBase = this.upload = this.dispute = undefined;
    this.turn = { position: 0, sinceMs: 0 };
    this.showBase();
    for (const reader of this.readers.values()) {
      reader.historyEnd = this.log.digestedEnd;
      reader.hasAsked = true;
      this.place(reader, nowMs);
    }
  }

  private showBase(): void {
    const { position, text } = this.log.base;
    this.value = text === undefined ? undefined : { position, text };
  }

  private compareInitials(): void {
    for (const reader of this.unlikeInitials()) {
      if (reader.hasHeardOfInitials) continue;
      reader.hasHeardOfInitials = true;
      this.tell(reader, "disagrees: the members' initial states differ");
    }
  }

  private settleDispute(nowMs: number): void {
    const { log } = this;
    let position = Infinity;
    for (const reader of this.readers.values()) {
      const dissent = reader.dissentIn(log);
      if (dissent && this.host.isSeated(reader.id, reader.boot))
        position = Math.min(position, dissent);
    }
    if (position === Infinity) return void (this.dispute = undefined);
    const { live } = this;
    if (isOverruled(log, position, live)) {
      log.unsettleFrom(position);
      const text = `commands from ${position} on were applied again, with another result`;
      this.noteIncident(text, nowMs);
      return this.startOver(nowMs);
    }
    const past = live.filter(({ report }) => report.position >= position);
    if (this.dispute?.position !== position) {
      const { id, leaseMs } = live.find((each) => each.dissentIn(log) === position) as Reader;
      this.dispute = { position, rereadAtMs: nowMs + leaseMs };
      for (const each of past)
        this.tell(each, `disagrees: ${id} has stopped at command ${position}`);
    }
    const author = past.find(({ id }) => id === log.at(position)?.by);
    if (!author || nowMs < this.dispute.rereadAtMs) return;
    const leases = REREAD_LEASES[log.commands.length > PATIENT_LENGTH_MAX ? "long" : "short"];
    this.dispute.rereadAtMs = nowMs + leases * author.leaseMs;
    author.historyEnd = Math.max(author.historyEnd, author.report.position);
    author.mustReread = true;
    author.standing = "astray";
  }

  private dropCommands(nowMs: number): void {
    const { log, nextBase } = this;
    if (!nextBase || this.dispute || nextBase.position > (log.durable?.digestedEnd ?? 0)) return;
    const { length } = log.commands;
    if (length < SURVIVORS_LENGTH_MAX && this.host.isAwaitingSurvivors(nowMs)) return;
    if (this.upload?.reader.standing === "ahead") return;
    if (length < PATIENT_LENGTH_MAX && this.isNeeded(nextBase.position)) return;
    log.dropUpTo(nextBase.position, nextBase.text);
    const { value } = this;
    const isDue = value && value.position >= nextBase.position + COMMANDS_PER_BASE;
    this.nextBase = isDue ? value : undefined;
    for (const reader of this.readers.values()) this.place(reader, nowMs);
  }

  /** True while a live member has not agreed up to there, or a submitter has not heard its outcome. */
  private isNeeded(upTo: number): boolean {
    const { log } = this;
    if (this.live.some(({ report, standing }) => standing !== "reading" || report.position < upTo))
      return true;
    for (let position = log.base.position + 1; position <= upTo; position++) {
      const { id, boot, sequence } = log.at(position) as CommandRow;
      const reader = this.readers.get(id);
      if (boot === NO_BOOT || (reader && reader.boot !== boot)) continue;
      if (!reader || reader.report.position < position) return true;
      if (reader.report.awaitedSequence === sequence) return true;
    }
    return false;
  }

  /** A command without a digest is its submitter's to try first, since that reducer knows it. */
  private mayTry(reader: Reader, position: number, nowMs: number): boolean {
    const row = this.log.at(position) as CommandRow;
    if (this.upload?.reader.standing === "ahead") return false;
    if (this.turn.position !== position) this.turn = { position, sinceMs: nowMs };
    if (reader.submitted(row)) return true;
    const submitter = this.readers.get(row.id);
    if (submitter?.boot === row.boot && submitter.isStopped) return true;
    return nowMs - this.turn.sinceMs >= this.host.leaseMsOf(row.id, row.boot);
  }

  private bodyFor(reader: Reader, durable: Durable, nowMs: number): Body | undefined {
    const { log, upload } = this;
    if (upload?.reader === reader) return [UPLOAD, upload.text.length];
    if (reader.standing === "ahead" || this.recovery.isWaiting(reader.id)) return undefined;
    if (reader.standing === "astray") return reader.nextPiece(log);
    const { digestedEnd } = durable;
    const isOpen = digestedEnd < durable.end && digestedEnd === log.digestedEnd;
    const end = digestedEnd + Number(isOpen && this.mayTry(reader, digestedEnd + 1, nowMs));
    return reader.nextCommands(log, digestedEnd, end);
  }

  private answerFor(reader: Reader, durable: Durable, nowMs: number): AnswerFields | undefined {
    const { log } = this;
    const { serial, position, outcome, awaitedSequence } = reader.report;
    if (reader.wasUnseated) reader.historyEnd = this.historyEndFor(reader);
    reader.wasUnseated = false;
    const body = reader.notice === "" ? this.bodyFor(reader, durable, nowMs) : undefined;
    // A board that closes once it has its outcome must finish an upload first.
    const isReading = reader.standing === "reading" && this.upload?.reader !== reader;
    const isStored = isReading && position <= durable.digestedEnd;
    const isOwedOutcome = isStored && outcome !== SETTLED && !reader.hasHeardOfStoring;
    const isMissing = isReading && reader.hasAsked && this.isMissing(reader);
    const hasNotice = reader.notice !== "";
    const isOwedReceipt = reader.hasAsked && this.host.isQuick(reader.id, nowMs);
    const isDue =
      body || isOwedOutcome || isOwedReceipt || isMissing || hasNotice || reader.isFirst;
    reader.hasAsked = false;
    if (!isDue) return undefined;
    const next = log.at(durable.digestedEnd + 1);
    // A submitter that its own command has stopped is still held to its own limit.
    const ownSizeMax = next && reader.submitted(next) ? reader.report.sizeMax : Infinity;
    const { sizeMax, workMax } = this.limit;
    const answer: AnswerFields = [
      log.name,
      serial,
      shortened(durable.lineage, BODY_AND_LINEAGE_BYTES_MAX - JSON.stringify(body ?? 0).length),
      reader.historyEnd,
      next?.boot === NO_BOOT ? NO_LIMIT : Math.min(sizeMax, ownSizeMax),
      Number(reader.isFirst),
      Number(isStored),
      isMissing ? awaitedSequence : NO_SEQUENCE,
      reader.notice,
      ...(body ?? ([NOTHING, 0] as Body)),
      workMax,
    ];
    reader.isFirst = false;
    reader.isBusy = body !== undefined || hasNotice;
    reader.hasHeardOfStoring ||= isStored;
    if (hasNotice) reader.noticeSerial = serial;
    reader.answeredAtMs = nowMs;
    reader.isPastAnswer = this.host.trackMessageTo(reader.id, reader.boot);
    return answer;
  }

  /** Its command went under the base, or with a reset or a restore, before it had read it. */
  private isMissing(reader: Reader): boolean {
    const { position, outcome, awaitedSequence } = reader.report;
    if (awaitedSequence === NO_SEQUENCE || outcome !== SETTLED) return false;
    if (this.host.isPending(reader.id, reader.boot, awaitedSequence)) return false;
    const isIt = (row: CommandRow): boolean =>
      reader.submitted(row) && row.sequence === awaitedSequence;
    return !this.log.after(position).some(isIt);
  }
}

type Durable = NonNullable<ReplicaLog["durable"]>;
