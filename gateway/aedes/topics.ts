export const WILDCARD = /[#+]/;
/** Aedes's own limit. Its matcher throws on a deeper topic. */
const LEVELS_MAX = 100;

/** Aedes makes this check of a publish's topic, but not of a will's. */
export function isRoutable(topic: string): boolean {
  return topic !== "" && !WILDCARD.test(topic) && topic.split("/").length <= LEVELS_MAX;
}
