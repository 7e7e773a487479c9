/** The reference pages that open with a simulation's output. */
import { cpSync } from "node:fs";
import { testPage } from "../reader.js";

testPage("simulator", "the starter prints what is shown", async (reader) => {
  cpSync("examples/starter", reader.folder, { recursive: true });
  await reader.type();
});

testPage("scenarios", "the first one prints what is shown", async (reader) => {
  await reader.type();
});
