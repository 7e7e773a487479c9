/** MQTT's syntax for topics and filters. */
export const WILDCARD = /[#+]/;
/** The matcher throws on a deeper topic. */
const LEVELS_MAX = 100;

export function isRoutable(topic: string): boolean {
  return !WILDCARD.test(topic) && isFilter(topic);
}

export function isFilter(filter: string): boolean {
  const levels = filter.split("/");
  const isWhole = (level: string, at: number): boolean =>
    !WILDCARD.test(level) || level === "+" || (level === "#" && at === levels.length - 1);
  return filter !== "" && levels.length <= LEVELS_MAX && levels.every(isWhole);
}
