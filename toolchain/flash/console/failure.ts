/** A board could not be flashed. The command prints both sentences and exits 1. */
export class FlashFailure extends Error {
  constructor(cause: string, cure: string) {
    super(`${cause} ${cure}`);
  }
}
