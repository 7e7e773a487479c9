/** The tests import dist/, so a run begins by compiling the code for Node. It takes a moment. */
export async function setup() {
  await import("../../scripts/build-node.js");
}
