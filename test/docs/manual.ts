/** The manual's pages, as a Markdown reader sees them. */
import { readdirSync, readFileSync } from "node:fs";
import { marked, type Token, type Tokens } from "marked";

export const PAGES = [
  ...readdirSync(".").filter((name) => name.endsWith(".md")),
  "examples/README.md",
  ...readdirSync("docs", { recursive: true, encoding: "utf8" }).flatMap((name) =>
    name.endsWith(".md") ? `docs/${name}` : [],
  ),
];

function readTokens(page: string) {
  const tokens: Token[] = [];
  marked.walkTokens(marked.lexer(readFileSync(page, "utf8")), (token) => void tokens.push(token));
  return tokens;
}

const tokensByPage: Record<string, Token[]> = {};
export const tokensOf = (page: string) => (tokensByPage[page] ??= readTokens(page));

export interface Block {
  /** The page and the block's place in it, for a test's name. */
  name: string;
  lang: string;
  text: string;
}

export const blocksOf = (page: string): Block[] =>
  tokensOf(page)
    .filter((token): token is Tokens.Code => token.type === "code")
    .map(({ lang = "", text }, index) => ({ name: `${page} block ${index + 1}`, lang, text }));

/** The file that a block names in its first line, as in `// app.js`. */
export const fileNameOf = (text: string) => /^(?:\/\/|#) ([\w./-]+)(?:,.*)?\n/.exec(text)?.[1];

/** Each of these has a test of its own, which follows it with reader.ts. */
export const FOLLOWED_PAGES = PAGES.filter((page) =>
  /^docs\/(recipes|first-ten|scenarios|simulator)/.test(page),
);

/** The blocks that no such test takes. */
export const BLOCKS = PAGES.flatMap((page) =>
  blocksOf(page).filter(
    ({ lang, text }) =>
      !(FOLLOWED_PAGES.includes(page) && (lang === "console" || fileNameOf(text))),
  ),
);

/** It throws if there is none, so that a change of wording cannot leave a suite empty. */
export function blocksIn(langs: string[], matches: (text: string) => boolean = () => true) {
  const blocks = BLOCKS.filter(({ lang, text }) => langs.includes(lang) && matches(text));
  if (blocks.length === 0) throw new Error(`The manual has no such ${langs.join(" or ")} block.`);
  return blocks.map((block) => [block.name, block] as const);
}
