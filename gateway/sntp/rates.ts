import { Bucket } from "../broker/allowance.js";

/** The burst covers `iburst`, and a few devices behind one router. */
const ADDRESS_RATE = { perSecond: 1, burst: 16 };
const TOTAL_RATE = { perSecond: 500, burst: 1000 };
const ADDRESSES_MAX = 4096;

/** SNTP has no login, so its limits go by address. */
export class SntpRates {
  readonly #total = new Bucket(TOTAL_RATE);
  /** When it is full, the address that has been quiet for longest is forgotten. */
  readonly #bucketByAddress = new Map<string, Bucket>();

  admits(address: string): boolean {
    const buckets = this.#bucketByAddress;
    const bucket = buckets.get(address) ?? new Bucket(ADDRESS_RATE);
    buckets.delete(address);
    if (buckets.set(address, bucket).size > ADDRESSES_MAX) {
      const [quietest] = buckets.keys();
      buckets.delete(quietest);
    }
    // In this order, so that one noisy device spends nothing of the others' share.
    return bucket.take() && this.#total.take();
  }
}
