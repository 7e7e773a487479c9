/** Espruino's small Promise. V8's would wait for Node's event loop, which a run never returns to. */
import { holds, RECORD_VARIABLES } from "./memory/held.js";
import type { Realm } from "./realm.js";

type Settle = (value?: unknown) => void;
type Reaction = ((value: unknown) => unknown) | undefined;

export function promiseClass(realm: Realm, thrown: (value: unknown) => unknown): object {
  return class BoardPromise {
    #outcome?: { isFulfilled: boolean; value: unknown };
    #waiting: (() => void)[] = [];
    #isHandled = false;

    constructor(executor: (resolve: Settle, reject: Settle) => void) {
      let isDecided = false;
      const decide = (isFulfilled: boolean): Settle =>
        holds(
          (value) => {
            if (!isDecided) this.#settle(isFulfilled, value);
            isDecided = true;
          },
          () => ({ variables: RECORD_VARIABLES.resolver, values: [this] }),
        );
      holds(this, () => ({
        variables: RECORD_VARIABLES.promise,
        values: [this.#outcome?.value, ...this.#waiting],
      }));
      try {
        executor(decide(true), decide(false));
      } catch (error) {
        decide(false)(error);
      }
    }

    static resolve(value: unknown): BoardPromise {
      return new BoardPromise((resolve) => resolve(value));
    }

    static reject(error: unknown): BoardPromise {
      return new BoardPromise((_resolve, reject) => reject(error));
    }

    static all(items: unknown[]): BoardPromise {
      return new BoardPromise((resolve, reject) => {
        const values = realm.array(items);
        let remaining = items.length;
        if (remaining === 0) resolve(values);
        for (const [index, item] of [...items].entries()) {
          const collect = (value: unknown): void => {
            values[index] = value;
            if (--remaining === 0) resolve(values);
          };
          holds(collect, () => ({ variables: RECORD_VARIABLES.resolver, values: [values] }));
          BoardPromise.resolve(item).then(collect, reject);
        }
      });
    }

    then(onFulfilled: Reaction, onRejected?: Reaction): BoardPromise {
      this.#isHandled = true;
      return new BoardPromise((resolve, reject) => {
        const react = (): void => {
          const { isFulfilled, value } = this.#outcome ?? {};
          const reaction = isFulfilled ? onFulfilled : onRejected;
          try {
            if (reaction) resolve(reaction(value));
            else (isFulfilled ? resolve : reject)(value);
          } catch (error) {
            reject(error);
          }
        };
        holds(react, () => ({
          variables: RECORD_VARIABLES.reaction,
          values: [onFulfilled, onRejected, resolve, this.#outcome?.value],
        }));
        if (this.#outcome) realm.defer(react);
        else this.#waiting.push(react);
      });
    }

    catch(onRejected: Reaction): BoardPromise {
      return this.then(undefined, onRejected);
    }

    #settle(isFulfilled: boolean, value: unknown): void {
      if (isFulfilled && value instanceof BoardPromise) {
        const follow = (result: unknown): void => this.#settle(true, result);
        holds(follow, () => ({ variables: 0, values: [this] }));
        value.then(follow, (error) => this.#settle(false, error));
        return;
      }
      this.#outcome = { isFulfilled, value };
      for (const react of this.#waiting.splice(0)) realm.defer(react);
      if (isFulfilled) return;
      thrown(value);
      realm.defer(() => {
        if (!this.#isHandled) throw value;
      });
    }
  };
}
