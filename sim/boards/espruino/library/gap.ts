/** For what a board would do, and the default engine cannot. */
export function notEmulated(name: string): Error {
  return new Error(`not emulated: ${name}`);
}
