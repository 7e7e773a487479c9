/** Reads what a member says of a replica. firmware/core/replica/wire.ts describes the fields. */
import {
  COMMAND_TEXT_BYTES_MAX,
  type CommandPayload,
  NO_DIGEST,
  OUTGREW,
  REPORT_FIELD_COUNT,
  type ReportFields,
  TOO_SLOW,
  VERSION_MAX,
} from "../../../firmware/core/replica/wire.js";
import { parseJson } from "../json.js";
import { isCount, isName } from "./member-message.js";
import { type Lineage, parseLineage } from "./replica-epochs.js";

const ASCII = /^[ -\x7f]*$/;

export interface ReplicaReport {
  name: string;
  serial: number;
  version: number;
  sizeMax: number;
  workMax: number;
  /** Undefined until it has read something. */
  lineage: Lineage | undefined;
  position: number;
  digest: number;
  outcome: number;
  trouble: number;
  otherDigest: number;
  loadedLength: number;
  awaitedSequence: number;
  offset: number;
  piece: string;
}

/** Undefined for fields of another shape. */
export function parseReport(fields: unknown[]): ReplicaReport | undefined {
  if (fields.length !== REPORT_FIELD_COUNT) return undefined;
  const [name, serial, version, sizeMax, history, position, digest, outcome, trouble, ...rest] =
    fields as ReportFields;
  const [otherDigest, loadedLength, awaitedSequence, offset, piece, workMax] = rest;
  const counts = [serial, version, sizeMax, position, digest, outcome, trouble];
  const lineage = parseLineage(history);
  const isSound =
    [...counts, loadedLength, awaitedSequence, offset, workMax].every(isCount) &&
    (otherDigest === NO_DIGEST || isCount(otherDigest)) &&
    sizeMax > 0 &&
    workMax > 0 &&
    outcome <= OUTGREW &&
    trouble <= TOO_SLOW &&
    isName(name) &&
    (history === "" ? position === 0 : lineage !== undefined && position <= lineage.end) &&
    typeof piece === "string" &&
    ASCII.test(piece);
  if (!isSound) return undefined;
  return {
    name,
    serial,
    version,
    sizeMax,
    workMax,
    lineage,
    position,
    digest,
    outcome,
    trouble,
    otherDigest,
    loadedLength,
    awaitedSequence,
    offset,
    piece,
  };
}

export function isCommandPayload(payload: unknown): payload is CommandPayload {
  if (!Array.isArray(payload) || payload.length !== 2) return false;
  const [version, text] = payload as unknown[];
  return (
    isCount(version) &&
    version <= VERSION_MAX &&
    typeof text === "string" &&
    ASCII.test(text) &&
    JSON.stringify(text).length <= COMMAND_TEXT_BYTES_MAX &&
    parseJson(text) !== undefined
  );
}
