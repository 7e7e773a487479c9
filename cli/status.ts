/** `driftlock status`: a running gateway's health and boards, for a person or a script. */
import { stripVTControlCharacters } from "node:util";
import type { Command } from "commander";
import { z } from "zod";
import { alignColumns } from "../toolchain/columns.js";
import { isWell } from "../gateway/http/health.js";
import { EXIT_FAILED } from "./exit.js";
import { type AddressOptions, addAddressOptions, RunningGateway } from "./running-gateway.js";

interface StatusOptions extends AddressOptions {
  json?: boolean;
  all?: boolean;
}

const TABLE_ROWS_MAX = 50;

const HEALTH = z.object({ problems: z.array(z.string()) });
const STATUS = z.looseObject({
  nowMs: z.number(),
  era: z.number(),
  prefix: z.string(),
  history: z.string().default("ok"),
  utc: z.object({ offsetMs: z.number(), errorMs: z.number() }).nullish(),
  brokers: z.array(z.object({ url: z.string(), state: z.string() })).optional(),
  diagnoses: z.array(
    z.looseObject({
      title: z.string(),
      cure: z.string(),
      ids: z.array(z.string()),
      boardCount: z.number(),
    }),
  ),
});
const ROW = z.looseObject({
  id: z.string(),
  condition: z.string(),
  errorBoundMs: z.number().nullish(),
  errorBoundUntilMs: z.number().nullish(),
  rttMs: z.number().nullable(),
  driftPpm: z.number().nullable(),
  lastHeardMs: z.number(),
  auditFailures: z.number(),
  reboots: z.number().optional(),
  diagnoses: z.array(z.string()).optional(),
  app: z.string().nullish(),
  appErrors: z.number().nullish(),
  lastError: z.string().nullish(),
  lastErrorMs: z.number().nullish(),
  rebootedMs: z.number().nullish(),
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
  addAddressOptions(command)
    .option("--all", `list every board, not only the first ${TABLE_ROWS_MAX}`)
    .option("--json", "print JSON, with every board")
    .action(async (options: StatusOptions) => {
      const report = await readReport(new RunningGateway(options));
      console.log(options.json ? JSON.stringify(report) : formatReport(report, options.all));
      if (!report.ok) process.exitCode = EXIT_FAILED;
    });
}

async function readReport(running: RunningGateway): Promise<Report> {
  try {
    const { problems } = await running.get("/healthz", HEALTH);
    const nodes = await running.get("/api/nodes", z.array(ROW));
    const gateway = await running.get("/api/status", STATUS);
    const unwell = nodes.filter((row) => !isWell(row));
    if (unwell.length > 0) problems.push(`Boards in trouble: ${unwell.length} of ${nodes.length}`);
    nodes.sort((a, b) => Number(isWell(a)) - Number(isWell(b)) || (a.id < b.id ? -1 : 1));
    return { ok: problems.length === 0, problems, gateway, nodes };
  } catch (error) {
    return { ok: false, problems: [(error as Error).message], gateway: null, nodes: [] };
  }
}

function formatReport({ problems, gateway, nodes }: Report, showsAll = false): string {
  if (gateway === null) return problems.join("\n");
  const synced = nodes.filter(({ condition }) => condition === "synced");
  const shown = showsAll ? nodes : nodes.slice(0, TABLE_ROWS_MAX);
  const errors = shown.flatMap((row) => describeErrors(row, gateway.nowMs));
  const lines = [
    `${gateway.prefix}, era ${gateway.era}: ${synced.length} of ${nodes.length} boards synced`,
    describeUtc(gateway),
    ...(gateway.brokers ?? []).map(({ url, state }) => `Broker ${url}: ${state}`),
    ...problems.map((problem) => `Problem: ${problem}`),
    ...(gateway.history === "ok"
      ? []
      : [`No history is being kept: its file is ${gateway.history}`]),
    ...gateway.diagnoses.map(describeDiagnosis),
    ...(shown.length > 0 ? ["", ...formatTable(shown, gateway.nowMs)] : []),
    ...(shown.length < nodes.length ? [`and ${nodes.length - shown.length} more: use --all`] : []),
    ...(errors.length > 0 ? ["", ...errors] : []),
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

function describeDiagnosis({
  title,
  cure,
  ids,
  boardCount,
}: z.infer<typeof STATUS>["diagnoses"][0]): string {
  const rest = boardCount > ids.length ? ` and ${boardCount - ids.length} more` : "";
  return `${title}${ids.length > 0 ? `: ${ids.join(", ")}${rest}` : ""}. ${cure}`;
}

function describeState(
  { condition, auditFailures, reboots = 0, rebootedMs, diagnoses }: Row,
  nowMs: number,
): string {
  const words = [condition];
  if (diagnoses?.includes("throwing")) words.push("throwing");
  if (auditFailures > 0) words.push("failed audit");
  if (rebootedMs) {
    const times = reboots > 1 ? ` ${reboots} times, last` : "";
    words.push(`rebooted${times} ${Math.round((nowMs - rebootedMs) / 1000)} s ago`);
  }
  return words.join(", ");
}

function describeErrorBound({ errorBoundMs, errorBoundUntilMs }: Row): string {
  if (typeof errorBoundMs !== "number") return "-";
  const size = `${(Math.ceil(errorBoundMs * 100) / 100).toFixed(2)} ms`;
  return errorBoundUntilMs ? size : `${size} when heard`;
}

function describeErrors({ id, appErrors, lastError, lastErrorMs }: Row, nowMs: number): string[] {
  if (!appErrors || !lastErrorMs) return [];
  const count = appErrors === 1 ? "1 uncaught error," : `${appErrors} uncaught errors, the last`;
  return [`${id}: ${count} ${Math.round((nowMs - lastErrorMs) / 1000)} s ago: ${lastError}`];
}

function formatTable(rows: Row[], nowMs: number): string[] {
  const figure = (value: number | null, unit: string): string =>
    value === null ? "-" : `${value.toFixed(2)} ${unit}`;
  const cells = [
    ["Board", "State", "Off by at most", "Round trip", "Drift", "Heard", "Build"],
    ...rows.map((row) => [
      row.id,
      describeState(row, nowMs),
      describeErrorBound(row),
      figure(row.rttMs, "ms"),
      figure(row.driftPpm, "ppm"),
      `${Math.round((nowMs - row.lastHeardMs) / 1000)} s ago`,
      row.app ?? "-",
    ]),
  ];
  return alignColumns(cells, [2, 3, 4, 5]);
}
