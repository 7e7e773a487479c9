/** What the witness sends. docs/internals/group-protocol.md specifies it. */
import {
  GROUP_FORMAT,
  NO_MARK,
  NO_REFUSAL,
  SEAT_CHANNEL,
} from "../../../firmware/core/group/wire.js";
import type { GroupError } from "../../../firmware/core/group-api.js";
import type { MemberReport, OutdatedReport } from "./member-message.js";

/** It goes to `<prefix>/witness/<id>`. */
export interface Outgoing {
  id: string;
  payload: string;
}

export function messageTo(
  group: string,
  { id, boot }: { id: string; boot: number },
  channel: number,
  fields: unknown[],
): Outgoing {
  return { id, payload: JSON.stringify([GROUP_FORMAT, group, boot, channel, ...fields]) };
}

/** To a member that is given no seat. */
export function refusalFor(id: string, report: MemberReport, cause: GroupError): Outgoing {
  const fields = [NO_MARK, report.beatMs, 0, 0, cause, NO_REFUSAL, 0, []];
  return messageTo(report.group, { id, boot: report.boot }, SEAT_CHANNEL, fields);
}

export const OUTDATED = "this member's driftlock is too old for the gateway: flash it again";

/**
 * In format 1. Such a member ends what is waiting for no cause but `group full`, and repeats any
 * other to each later command. So it is told both.
 */
export function refusalsForOutdated(id: string, report: OutdatedReport): Outgoing[] {
  return ["group full", OUTDATED].map((cause) => ({
    id,
    payload: JSON.stringify([
      1,
      report.group,
      report.boot,
      0,
      report.beatMs,
      0,
      0,
      0,
      0,
      [],
      cause,
    ]),
  }));
}
