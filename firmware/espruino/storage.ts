export function load(name: string): string | undefined {
  return require("Storage").read(name);
}

export function save(name: string, text: string): boolean {
  return require("Storage").write(name, text);
}
