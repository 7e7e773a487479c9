export interface Size {
  name: string;
  bytes: number;
  bytesMax?: number;
}

export function isOverBudget({ bytes, bytesMax = Number.POSITIVE_INFINITY }: Size): boolean {
  return bytes > bytesMax;
}

/** A line for each size, in columns. */
export function formatSizes(sizes: Size[]): string {
  const nameWidth = Math.max(...sizes.map((size) => size.name.length));
  const grouped = (bytes: number): string => bytes.toLocaleString("en-US");
  const lines = sizes.map((size) => {
    const budget = size.bytesMax === undefined ? "" : ` of ${grouped(size.bytesMax)}`;
    const verdict = isOverBudget(size) ? ", over budget" : "";
    return `${size.name.padEnd(nameWidth)}  ${grouped(size.bytes).padStart(7)} bytes${budget}${verdict}`;
  });
  return lines.join("\n");
}
