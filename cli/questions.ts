/** Questions for the user, on standard error. */
import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

export async function askHidden(question: string): Promise<string> {
  const answer = ask("", new Writable({ write: (_typed, _encoding, done) => done() }));
  // Only now, when the terminal has stopped echoing.
  process.stderr.write(question);
  return answer.finally(() => process.stderr.write("\n"));
}

/** Anything but a yes, even Ctrl-C, is a no. */
export async function askYesOrNo(question: string): Promise<boolean> {
  const text = await ask(`${question} [y/N] `, process.stderr).catch(() => "");
  return /^y(es)?$/i.test(text.trim());
}

async function ask(question: string, output: Writable): Promise<string> {
  const lines = createInterface({ input: process.stdin, output, terminal: true });
  return new Promise<string>((resolve, reject) => {
    lines.once("close", () => reject(new Error("Cancelled.")));
    lines.question(question).then(resolve, reject);
  }).finally(() => lines.close());
}
