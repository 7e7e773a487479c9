/** What the Lua subset cannot say for itself, for the ports of the modules. */

export function filter<Item>(list: Item[], keeps: (item: Item) => unknown): Item[] {
  return list.filter(keeps);
}

export function warn(text: string): void {
  return console.log(`driftlock: ${text}`);
}
