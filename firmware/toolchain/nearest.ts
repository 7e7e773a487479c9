import { closest, distance } from "fastest-levenshtein";

/** The sentence ` Did you mean "x"?`, or nothing when no candidate is near. Case is ignored. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const byLowerCase = new Map([...candidates].map((each) => [each.toLowerCase(), each]));
  if (byLowerCase.size === 0) return "";
  const wanted = name.toLowerCase();
  const nearest = closest(wanted, [...byLowerCase.keys()]);
  const isNear = distance(wanted, nearest) <= Math.max(wanted.length, nearest.length) / 2;
  return isNear ? ` Did you mean "${byLowerCase.get(nearest)}"?` : "";
}
