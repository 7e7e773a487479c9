/** Counts bytes for each login, and in all. */
export class Ledger {
  totalBytes = 0;
  readonly #bytesByLogin = new Map<string, number>();

  bytesOf(login: string): number {
    return this.#bytesByLogin.get(login) ?? 0;
  }

  add(login: string, bytes: number): void {
    this.totalBytes += bytes;
    const sum = this.bytesOf(login) + bytes;
    if (sum === 0) this.#bytesByLogin.delete(login);
    else this.#bytesByLogin.set(login, sum);
  }
}
