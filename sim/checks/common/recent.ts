/** A map that forgets its oldest entries. */
export class Recent<Value> {
  private newer = new Map<string, Value>();
  private older = new Map<string, Value>();

  /** It keeps the last `count` entries at least, and twice that at most. */
  constructor(private readonly count: number) {}

  set(key: string, value: Value): void {
    if (this.newer.size >= this.count) [this.older, this.newer] = [this.newer, new Map()];
    this.newer.set(key, value);
  }

  get(key: string): Value | undefined {
    return this.newer.get(key) ?? this.older.get(key);
  }
}
