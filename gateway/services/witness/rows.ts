/** What the witness stores: rows of JSON under text keys, which a write changes all at once. */

/** A row's new value, or undefined to delete it. */
export type Changes = Map<string, unknown>;

export type RowKind = "group" | "boot" | "entry" | "snapshot";

/** Names hold no slash. */
export function rowKey(group: string, kind: RowKind, name: string | number = ""): string {
  return `${group}/${kind}/${name}`;
}

/** One group's rows. */
export type GroupRows = Record<RowKind, Map<string, unknown>>;

export function noRows(): GroupRows {
  return { group: new Map(), boot: new Map(), entry: new Map(), snapshot: new Map() };
}

export function rowsByGroup(rows: Iterable<[key: string, json: string]>): Map<string, GroupRows> {
  const groups = new Map<string, GroupRows>();
  for (const [key, json] of rows) {
    const [group, kind, name] = key.split("/");
    const found = groups.get(group) ?? noRows();
    found[kind as RowKind].set(name, JSON.parse(json));
    groups.set(group, found);
  }
  return groups;
}
