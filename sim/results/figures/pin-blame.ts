/**
 * Skew is between two boards, and the figure does not say which of them is wrong. The other boards
 * do: they either share the unmatched edge or lack it too, and the smaller side is to blame.
 */

/** Edges of one direction, in order of time, and the board of each. */
export interface EdgeList {
  timesMs: number[];
  nodes: number[];
}

/** An edge of another board, and the nearest that `node` has to it. */
export interface Mismatch {
  node: number;
  skewMs: number;
  otherMs: number;
  ownMs: number;
  /** The time between the two edges of `node` around it. */
  spanMs: number;
  edges: EdgeList;
}

/** Boards by index, likeliest first. */
export interface Suspects {
  nodes: number[];
  atMs: number;
  /** The figures cannot tell them apart. */
  isTie?: boolean;
}

export function blameMismatch(mismatch: Mismatch, limitMs: number): Suspects {
  const { node, skewMs, otherMs, ownMs, spanMs, edges } = mismatch;
  const boardsNear = (atMs: number, withinMs: number): number[] => [
    ...new Set(edges.nodes.filter((_, at) => Math.abs(edges.timesMs[at] - atMs) <= withinMs)),
  ];
  const having = [...new Set([...boardsNear(otherMs, 0), ...boardsNear(otherMs, skewMs / 2)])];
  const lacking = [...new Set([node, ...boardsNear(otherMs, spanMs)])].filter(
    (each) => !having.includes(each),
  );
  const isExtra = boardsNear(ownMs, skewMs / 2).includes(having[0]);
  // An edge that is late or missing is dated by the moment that it became too late.
  const lackingAtMs = ownMs > otherMs || isExtra ? otherMs + limitMs : otherMs;
  const havingAtMs = ownMs < otherMs && !isExtra ? ownMs + limitMs : otherMs;
  if (lacking.length < having.length) return { nodes: lacking, atMs: lackingAtMs };
  if (having.length < lacking.length) return { nodes: having, atMs: havingAtMs };

  // With no majority, it is the board that broke its own rhythm, or else the late one.
  const brokeMs =
    offBeatMs(edges, node, isExtra ? otherMs : ownMs) - offBeatMs(edges, having[0], otherMs);
  const isLackingFirst = Math.abs(brokeMs) > skewMs / 2 ? brokeMs > 0 : ownMs > otherMs || isExtra;
  return isLackingFirst
    ? { nodes: [...lacking, ...having], atMs: lackingAtMs, isTie: true }
    : { nodes: [...having, ...lacking], atMs: havingAtMs, isTie: true };
}

/** How far a board's next edge from `fromMs` on is from where its two before would put it. */
function offBeatMs({ timesMs, nodes }: EdgeList, node: number, fromMs: number): number {
  const ownMs = timesMs.filter((_, at) => nodes[at] === node);
  const next = ownMs.findIndex((atMs) => atMs >= fromMs);
  return next < 2 ? 0 : Math.abs(ownMs[next] - 2 * ownMs[next - 1] + ownMs[next - 2]);
}
