/** What the witness stores: rows of JSON under text keys, which a write changes all at once. */

/** A row's new value, or undefined to delete it. */
export type Changes = Map<string, unknown>;

const ROW_KINDS = ["group", "boot", "request", "command", "note", "replica"] as const;
export type RowKind = (typeof ROW_KINDS)[number];

/** A group's name holds no slash. */
export function rowKey(group: string, kind: RowKind, name: string | number = ""): string {
  return `${group}/${kind}/${name}`;
}

/** One group's rows. */
export type GroupRows = Record<RowKind, Map<string, unknown>>;

export function noRows(): GroupRows {
  return Object.fromEntries(ROW_KINDS.map((kind) => [kind, new Map()])) as GroupRows;
}

export function rowsByGroup(rows: Iterable<[key: string, json: string]>): Map<string, GroupRows> {
  const groups = new Map<string, GroupRows>();
  for (const [key, json] of rows) {
    const [group, kind, ...name] = key.split("/");
    const found = groups.get(group) ?? noRows();
    found[kind as RowKind].set(name.join("/"), JSON.parse(json));
    groups.set(group, found);
  }
  return groups;
}

/** An operation that the witness has taken. */
export interface Logged {
  id: string;
  boot: number;
  sequence: number;
  stamp: number;
  name: string;
}

export interface Command extends Logged {
  payload: unknown;
  /** The tag of its replica's epoch when it was taken. */
  epoch?: string;
  /** Its submitter's stamp, if it had been sent before that run began. A lost history may have it too. */
  resentStamp?: number;
}

/** The name of its row. */
export function nameOf({ id, boot, sequence }: Omit<Logged, "name">): string {
  return `${id} ${boot} ${sequence}`;
}

/** Lamport's total order: by stamp, and then by the code units of the id. */
export function compareTurns(a: Logged, b: Logged): number {
  return a.stamp - b.stamp || (a.id < b.id ? -1 : Number(a.id > b.id));
}
