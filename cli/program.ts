import { readFileSync } from "node:fs";
import { Command } from "commander";
import { packagePath } from "../toolchain/package-path.js";
import { COMMANDS } from "./commands.js";
import { reportFailure } from "./exit.js";

/** Runs what follows `driftlock`. A failure is printed, and sets the process's exit code. */
export async function runProgram(words: string[]): Promise<void> {
  try {
    await (await programFor(words)).parseAsync(words, { from: "user" });
  } catch (error) {
    process.exitCode = reportFailure(error);
  }
}

/** Lists every command, but loads only the one that `words` name, so that it starts quickly. */
export async function programFor(words: string[]): Promise<Command> {
  const { description, version } = JSON.parse(readFileSync(packagePath("package.json"), "utf8"));
  const program = new Command("driftlock")
    .description(description)
    .version(version)
    .addHelpText("after", describeExamples(["demo", "sim --help"]))
    .showHelpAfterError("For the commands, run: driftlock --help")
    .exitOverride();
  const chosen = words.find((word) => COMMANDS.some(({ name }) => name === word));
  for (const { name, description, examples, load } of COMMANDS) {
    const command = program
      .command(name)
      .description(description)
      .addHelpText("after", describeExamples(examples.map((example) => `${name} ${example}`)))
      .showHelpAfterError(`For the options and an example, run: driftlock ${name} --help`);
    if (name === chosen) (await load())(command);
  }
  return program;
}

function describeExamples(examples: string[]): string {
  return ["\nExamples:", ...examples.map((example) => `  driftlock ${example}`)].join("\n");
}
