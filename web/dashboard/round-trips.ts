/** How a board's round trips are distributed, as a bar for each of the gateway's bins. */
import type { RoundTripBin } from "../../gateway/history/types.js";
import { element, showContent } from "../views/dom.js";
import { formatAxisMs, formatCount } from "../views/format.js";

const percent = new Intl.NumberFormat("en-US", { style: "percent", maximumSignificantDigits: 2 });

export function showRoundTrips(target: HTMLElement, allBins: RoundTripBin[]): void {
  const isUsed = ({ count }: RoundTripBin): boolean => count > 0;
  const bins = allBins.slice(allBins.findIndex(isUsed), allBins.findLastIndex(isUsed) + 1);
  const total = bins.reduce((sum, { count }) => sum + count, 0);
  const most = Math.max(...bins.map(({ count }) => count));
  showContent(target, bins, () =>
    bins.map(({ fromMs, toMs, count }) => {
      const bar = element("span", "bar");
      bar.style.width = `${(100 * count) / most}%`;
      const end = toMs === null ? "or more" : `to ${formatAxisMs(toMs)}`;
      return element(
        "li",
        "",
        element("span", "muted", `${formatAxisMs(fromMs)} ${end}`),
        element("span", "", bar),
        element("span", "", formatCount(count)),
        element("span", "muted", percent.format(count / total)),
      );
    }),
  );
}
