import { closest, distance } from "fastest-levenshtein";

/** The sentence ` Did you mean "x"?`, or nothing when no candidate is near. Case is ignored. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const byLowerCase = new Map([...candidates].map((each) => [each.toLowerCase(), each]));
  if (byLowerCase.size === 0) return "";
  const wanted = name.toLowerCase();
  const all = [...byLowerCase.keys()];
  const longer = all.filter((each) => each.startsWith(wanted));
  const nearest = closest(wanted, longer.length > 0 ? longer : all);
  const isNear = distance(wanted, nearest) <= Math.max(wanted.length, nearest.length) / 2;
  return isNear ? ` Did you mean "${byLowerCase.get(nearest)}"?` : "";
}
