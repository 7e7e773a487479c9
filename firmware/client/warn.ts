export function warn(id: string, text: string): void {
  console.warn(`driftlock: ${id}: ${text}`);
}
