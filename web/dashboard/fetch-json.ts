/** Undefined on any failure: the feed reports a lost gateway, and its next message tries again. */
export function fetchJson<Answer>(address: string): Promise<Answer | undefined> {
  return fetch(address)
    .then((response) => response.json())
    .catch(() => undefined);
}
