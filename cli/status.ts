/** `driftlock status`: a running gateway's health and boards, for a person or a script. */
import { existsSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { type Command, Option } from "commander";
import { z } from "zod";
import { alignColumns } from "../toolchain/columns.js";
import { InputError } from "../input/input-error.js";
import { httpTokenPath, loadHttpToken } from "../gateway/data-folder/credentials.js";
import { isWell } from "../gateway/http/health.js";
import { isLoopback } from "../gateway/network/loopback.js";
import { EXIT_FAILED } from "./exit.js";
import { DEFAULT_HTTP_PORT, dataOption, parsePort } from "./options.js";

interface StatusOptions {
  http: number;
  url?: string;
  json?: boolean;
  all?: boolean;
  data: string;
}

const ANSWER_MS_MAX = 10_000;
const TABLE_ROWS_MAX = 50;
const REFUSED_CURE = ". Start `driftlock gateway`, or give its --http or --url.";

const HEALTH = z.object({ problems: z.array(z.string()) });
const STATUS = z.looseObject({
  nowMs: z.number(),
  era: z.number(),
  prefix: z.string(),
  utc: z.object({ offsetMs: z.number(), errorMs: z.number() }).nullish(),
  diagnoses: z.array(z.looseObject({ title: z.string(), cure: z.string() })),
});
const ROW = z.looseObject({
  id: z.string(),
  condition: z.string(),
  boundMs: z.number().nullable(),
  rttMs: z.number().nullable(),
  driftPpm: z.number().nullable(),
  lastHeardMs: z.number(),
  auditFailures: z.number(),
});
type Row = z.infer<typeof ROW>;

interface Report {
  ok: boolean;
  problems: string[];
  /** Null if it cannot be read. */
  gateway: z.infer<typeof STATUS> | null;
  /** Those in trouble come first. */
  nodes: Row[];
}

export function defineStatus(command: Command): void {
  command
    .option(
      "--http <port>",
      "the gateway's HTTP port on this machine",
      parsePort,
      DEFAULT_HTTP_PORT,
    )
    .addOption(
      new Option("--url <url>", "another machine's, with DRIFTLOCK_HTTP_TOKEN").conflicts("http"),
    )
    .option("--all", `list every board, not only the first ${TABLE_ROWS_MAX}`)
    .option("--json", "print JSON, with every board")
    .addOption(dataOption())
    .action(async (options: StatusOptions) => {
      const url = parseUrl(options.url ?? `http://127.0.0.1:${options.http}`);
      const report = await readReport(url, tokenFor(url, options.data));
      console.log(options.json ? JSON.stringify(report) : formatReport(report, options.all));
      if (!report.ok) process.exitCode = EXIT_FAILED;
    });
}

function parseUrl(text: string): URL {
  const url = URL.parse(text);
  if (url !== null && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  throw new InputError("--url is http://HOST:PORT. A token goes in DRIFTLOCK_HTTP_TOKEN.");
}

/** This machine's own token is never sent to another. */
function tokenFor(url: URL, dataDir: string): string | undefined {
  const given = process.env.DRIFTLOCK_HTTP_TOKEN?.trim();
  if (given && !/^[!-~]+$/.test(given)) throw new InputError("DRIFTLOCK_HTTP_TOKEN is no token.");
  const isStored = isLoopback(url.hostname) && existsSync(httpTokenPath(dataDir));
  return given || (isStored ? loadHttpToken(dataDir) : undefined);
}

async function readReport(url: URL, token: string | undefined): Promise<Report> {
  async function get<Body>(path: string, schema: z.ZodType<Body>): Promise<Body> {
    const response = await fetch(new URL(path, url), {
      headers: token === undefined ? {} : { Authorization: `Bearer ${token}` },
      redirect: "error",
      signal: AbortSignal.timeout(ANSWER_MS_MAX),
    });
    if (response.status === 401) throw new Error("it needs its token in DRIFTLOCK_HTTP_TOKEN");
    const body = schema.safeParse(await response.json().catch(() => undefined));
    if (!body.success) throw new Error(`${path} gave no gateway's answer (${response.status})`);
    return body.data;
  }

  try {
    const { problems } = await get("/healthz", HEALTH);
    const nodes = await get("/api/nodes", z.array(ROW));
    const gateway = await get("/api/status", STATUS);
    const unwell = nodes.filter((row) => !isWell(row));
    if (unwell.length > 0) problems.push(`Boards in trouble: ${unwell.length} of ${nodes.length}`);
    nodes.sort((a, b) => Number(isWell(a)) - Number(isWell(b)) || (a.id < b.id ? -1 : 1));
    return { ok: problems.length === 0, problems, gateway, nodes };
  } catch (error) {
    const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    const cure = cause?.code === "ECONNREFUSED" ? REFUSED_CURE : "";
    const problem = `Cannot read the gateway at ${url.origin}: ${cause?.code ?? message}${cure}`;
    return { ok: false, problems: [problem], gateway: null, nodes: [] };
  }
}

function formatReport({ problems, gateway, nodes }: Report, showsAll = false): string {
  if (gateway === null) return problems.join("\n");
  const synced = nodes.filter(({ condition }) => condition === "synced");
  const shown = showsAll ? nodes : nodes.slice(0, TABLE_ROWS_MAX);
  const lines = [
    `${gateway.prefix}, era ${gateway.era}: ${synced.length} of ${nodes.length} boards synced`,
    describeUtc(gateway),
    ...problems.map((problem) => `Problem: ${problem}`),
    ...gateway.diagnoses.map(({ title, cure }) => `${title}. ${cure}`),
    ...(shown.length > 0 ? ["", ...formatTable(shown, gateway.nowMs)] : []),
    ...(shown.length < nodes.length ? [`and ${nodes.length - shown.length} more: use --all`] : []),
  ];
  return stripVTControlCharacters(lines.join("\n"));
}

function describeUtc({ utc }: z.infer<typeof STATUS>): string {
  if (!utc) return "Offset from UTC: unknown, since no time daemon on the host states its error";
  const side = utc.offsetMs < 0 ? "behind" : "ahead";
  // Rounded up, with room for the rounding of the offset.
  const errorMs = Math.ceil((utc.errorMs + 0.05) * 10) / 10;
  return `Offset from UTC: ${Math.abs(utc.offsetMs).toFixed(1)} ms ${side}, ±${errorMs} ms`;
}

function formatTable(rows: Row[], nowMs: number): string[] {
  const figure = (value: number | null, unit: string): string =>
    value === null ? "-" : `${value.toFixed(2)} ${unit}`;
  const cells = [
    ["Board", "State", "Bound", "Round trip", "Drift", "Heard"],
    ...rows.map((row) => [
      row.id,
      row.auditFailures > 0 ? `${row.condition}, failed audit` : row.condition,
      figure(row.boundMs, "ms"),
      figure(row.rttMs, "ms"),
      figure(row.driftPpm, "ppm"),
      `${Math.round((nowMs - row.lastHeardMs) / 1000)} s ago`,
    ]),
  ];
  return alignColumns(cells, [2, 3, 4, 5]);
}
