/** Espruino reads JSON and dates with its JavaScript lexer, so they may hold what JavaScript may. */

export type Kind = "INT" | "FLOAT" | "STRING" | "ID" | "EOF" | "MARK" | "UNFINISHED STRING";

const SKIPPED = /(?:[\t-\r ]+|\/\/.*|\/\*[\s\S]*?\*\/)*/y;
const PATTERNS: [Kind, RegExp][] = [
  ["STRING", /"(?:[^\n"\\\0]|\\[\s\S])*"|'(?:[^\n'\\\0]|\\[\s\S])*'/y],
  ["INT", /0[xXbBoO][\da-fA-F]*|\d+(?![\d.eE])/y],
  ["FLOAT", /(?:\d+\.?|\.\d)\d*(?:[eE][-+]?\d*)?/y],
  ["ID", /[A-Za-z_$][\w$]*/y],
  ["UNFINISHED STRING", /["']/y],
  ["MARK", /[^\0]/y],
];
const ESCAPE = /\\(u.{0,4}|x.{0,2}|[0-7]{1,3}|.)/gs;
const ESCAPED: Record<string, string | undefined> = {
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

export class Tokens {
  kind: Kind = "EOF";
  text = "";
  private at = 0;

  constructor(private readonly source: string) {
    this.next();
  }

  /** Moves on, and gives the text of the token that it leaves. */
  next(): string {
    const { source, text } = this;
    const first = source.charAt(this.at);
    if (first !== "" && "{}[],:".includes(first)) {
      this.set("MARK", this.at, this.at + 1);
      return text;
    }
    SKIPPED.lastIndex = this.at;
    SKIPPED.test(source);
    const start = SKIPPED.lastIndex;
    for (const [kind, pattern] of PATTERNS) {
      pattern.lastIndex = start;
      if (!pattern.test(source)) continue;
      this.set(kind, start, pattern.lastIndex);
      return text;
    }
    this.set("EOF", start, start);
    return text;
  }

  /** Moves past the token if it is this one. */
  take(text: string): boolean {
    if (this.text !== text) return false;
    this.next();
    return true;
  }

  is(kind: Kind): boolean {
    return this.kind === kind;
  }

  private set(kind: Kind, start: number, end: number): void {
    this.kind = kind;
    this.text = this.source.slice(start, end);
    this.at = end;
  }
}

/** A board keeps only the low byte of `\uXXXX`. */
export function unquote(token: string): string {
  const text = token.slice(1, -1);
  if (!text.includes("\\")) return text;
  return text.replace(ESCAPE, (_, escape: string) => {
    if (/^[0-7]/.test(escape)) return String.fromCharCode(Number.parseInt(escape, 8) & 255);
    if (!/^[ux]/.test(escape)) return ESCAPED[escape] ?? escape;
    if (!/^(u[\da-f]{4}|x[\da-f]{2})$/i.test(escape)) throw new Error("Invalid escape sequence");
    return String.fromCharCode(Number.parseInt(escape.slice(-2), 16));
  });
}
