/** What can be wrong with a group, in the words that the dashboard, the log and the command share. */
import { OUTDATED } from "./outgoing.js";

/** Worst first. A fault means that commands are not applied, or were lost. */
export const TROUBLE_KINDS = {
  forked: {
    isFault: true,
    title: "Replicas disagree",
    cure: "Give every member the same reducer and initial state. If they still disagree, run driftlock groups GROUP --reset REPLICA.",
  },
  "commands-lost": {
    isFault: true,
    title: "Commands were lost in a restore",
    cure: "Check the replica's value, and submit again what it lacks. This notice ends after an hour.",
  },
  stopped: {
    isFault: true,
    title: "A member has stopped applying commands",
    cure: "Free memory on that member, or flash it with the newer app. It then catches up by itself.",
  },
  full: {
    isFault: true,
    title: "A replica is full",
    cure: "Submit a command that shrinks its state, or run driftlock groups GROUP --reset REPLICA.",
  },
  "old-member": {
    isFault: false,
    title: "A member is too old for this gateway",
    cure: "Flash it again. Until then it gets the time, but no lock and no replica.",
  },
  "near-limit": {
    isFault: false,
    title: "A replica is nearing its limit",
    cure: "Have its reducer drop what it no longer needs, and mend any member that has stopped.",
  },
  "grants-wait": {
    isFault: false,
    title: "Grants wait until earlier leases have ended",
    cure: "None is needed. The gateway cannot know who held a lock before it started, so it waits out the longest lease.",
  },
  recovered: {
    isFault: false,
    title: "A replica's history was mended",
    cure: "None is needed. This notice ends after an hour.",
  },
};

export type TroubleKind = keyof typeof TROUBLE_KINDS;

/** No text quotes a state or a command, since every login may read it. */
export interface Trouble {
  kind: TroubleKind;
  /** `GROUP`, `GROUP/REPLICA`, or a member's id. */
  subject: string;
  text: string;
}

/** All the troubles of one kind. */
export interface TroubleNotice {
  kind: TroubleKind;
  isFault: boolean;
  title: string;
  cure: string;
  count: number;
  /** The first few, and a line that counts the rest. */
  lines: string[];
}

const LINES_MAX = 5;

export const isFault = ({ kind }: Pick<Trouble, "kind">): boolean => TROUBLE_KINDS[kind].isFault;

export const describeTrouble = ({ subject, text }: Trouble): string => `${subject}: ${text}`;

export function oldMemberTrouble(id: string): Trouble {
  return { kind: "old-member", subject: id, text: `refused, since ${OUTDATED}` };
}

export function noticesOf(troubles: Trouble[]): TroubleNotice[] {
  return (Object.keys(TROUBLE_KINDS) as TroubleKind[]).flatMap((kind) => {
    const found = troubles.filter((trouble) => trouble.kind === kind);
    const lines = found.slice(0, LINES_MAX).map(describeTrouble);
    if (found.length > LINES_MAX) lines.push(`and ${found.length - LINES_MAX} more`);
    return found.length === 0 ? [] : { kind, ...TROUBLE_KINDS[kind], count: found.length, lines };
  });
}
