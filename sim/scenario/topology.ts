/** Who follows whom. Boards are numbered in the scenario's order, and every link runs both ways. */

export const TOPOLOGIES = ["line", "ring", "star", "full"] as const;
export type Topology = (typeof TOPOLOGIES)[number];

export function neighboursOf(topology: Topology, count: number, index: number): number[] {
  const isLinked = (other: number): boolean => {
    const apart = Math.abs(other - index);
    if (topology === "line") return apart === 1;
    if (topology === "ring") return apart === 1 || apart === count - 1;
    return apart > 0 && (topology === "full" || index === 0 || other === 0);
  };
  return Array.from({ length: count }, (_, other) => other).filter(isLinked);
}

/** The most hops between two of `count` boards. */
export function diameterOf(topology: Topology, count: number): number {
  return { line: count - 1, ring: count >> 1, star: Math.min(count - 1, 2), full: 1 }[topology];
}
