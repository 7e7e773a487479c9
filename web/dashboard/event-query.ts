export type EventQuery = Record<string, string | number | string[] | undefined>;

/** What is undefined or empty is left out, and a list repeats its name. */
export function eventsAddress(query: EventQuery, route = "api/events"): string {
  const pairs = Object.entries(query).flatMap(([name, value = []]) =>
    [value].flat().flatMap((each) => (each === "" ? [] : [[name, String(each)]])),
  );
  return `${route}?${new URLSearchParams(pairs)}`;
}
