/** The worker's side of a `Thread`. */

export type Methods<Service> = Record<keyof Service, (...values: never[]) => unknown>;

export interface Call {
  name: string;
  values: unknown[];
}

/** Makes the default export of a worker's module. */
export function serveCalls<Service extends Methods<Service>>(
  service: Service,
): (call: Call) => unknown {
  return ({ name, values }) => {
    try {
      return service[name as keyof Service](...(values as never[]));
    } catch (error) {
      // A SqliteError would lose its message on the way to the other thread.
      throw new Error((error as Error).message, { cause: error });
    }
  };
}
