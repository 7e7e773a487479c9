/** Reads a trace from CSV, as a program writes it or as a spreadsheet saves it. */
import { CsvError, type Options, parse } from "csv-parse/sync";
import { readInputFile } from "../../input/read-file.js";
import { InputError } from "../../input/input-error.js";
import type { Trace } from "../physics/trace.js";
import { RATE_PPM_MAX, TRACE_MEGABYTES_MAX } from "./limits.js";

const COLUMNS = ["time_s", "freq_ppm", "up_ms", "down_ms"];
const DELIMITERS = [",", ";", "\t", "|"];
/** Title rows may come before the header. */
const HEADER_LINE_MAX = 50;

const NUMBER = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
const MAYBE_THOUSANDS = /^[+-]?[1-9]\d{0,2},\d{3}$/;

const CSV_OPTIONS: Options = {
  bom: true,
  // With the space, a spreadsheet's #REF! is an error and not a comment.
  comment: "# ",
  comment_no_infix: true,
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  skip_records_with_empty_values: true,
};

type Refuse = (line: number, message: string) => never;

interface Header {
  line: number;
  delimiter: string;
  /** In lower case, with `Time (s)` as `time_s`. */
  names: string[];
}

export async function loadTrace(path: string): Promise<Trace> {
  const bytes = await readInputFile(path, TRACE_MEGABYTES_MAX);
  const refuse: Refuse = (line, message) => {
    throw new InputError(`${path}:${line}: ${message}`);
  };
  try {
    const [timeS, ratePpm, upMs, downMs] = readColumns(bytes, findHeader(bytes, refuse), refuse);
    const timeMs = Float64Array.from(timeS, (each) => Math.round((each - timeS[0]) * 1e6) / 1000);
    // The last row holds for as long as the one before it, and a lone row for good.
    const lastMs = timeMs[timeMs.length - 1];
    return {
      kind: "trace",
      path,
      timeMs,
      ratePpm: Float64Array.from(ratePpm),
      upMs: Float64Array.from(upMs),
      downMs: Float64Array.from(downMs),
      durationMs: 2 * lastMs - (timeMs.at(-2) ?? -Infinity),
    };
  } catch (error) {
    if (error instanceof CsvError) refuse(Number(error.lines), error.message);
    throw error;
  }
}

/** The row, and the delimiter, that gives the most of the column names. */
function findHeader(bytes: Buffer, refuse: Refuse): Header {
  const countFound = ({ names }: Header): number =>
    COLUMNS.filter((column) => names.includes(column)).length;
  let best: Header = { line: 1, delimiter: ",", names: [] };
  for (const delimiter of DELIMITERS) {
    const options = { delimiter, to_line: HEADER_LINE_MAX, skip_records_with_error: true };
    forEachRow(bytes, options, (cells, line) => {
      const names = cells.map((cell) => (cell.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("_"));
      const header = { line, delimiter, names };
      if (countFound(header) > countFound(best)) best = header;
    });
  }
  for (const column of COLUMNS) {
    const count = best.names.filter((name) => name === column).length;
    if (count === 1) continue;
    const cause = count === 0 ? `No column is named ${column}` : `${column} names ${count} columns`;
    refuse(best.line, `${cause}. A trace needs the header ${COLUMNS.join(",")}`);
  }
  return best;
}

function forEachRow(
  bytes: Buffer,
  options: Options,
  onRow: (cells: string[], line: number) => void,
): void {
  parse(bytes, {
    ...CSV_OPTIONS,
    ...options,
    on_record: (cells, { lines }) => {
      onRow(cells, lines);
      return null;
    },
  });
}

function readColumns(bytes: Buffer, header: Header, refuse: Refuse): number[][] {
  const positions = COLUMNS.map((column) => header.names.indexOf(column));
  const columns = COLUMNS.map((): number[] => []);
  const numbers = new NumberReader(refuse);
  forEachRow(bytes, { delimiter: header.delimiter }, (cells, line) => {
    if (line <= header.line) return;
    if (cells.slice(header.names.length).some((cell) => cell.trim() !== "")) {
      refuse(line, `${cells.length} cells, but the header has ${header.names.length}`);
    }
    const row = positions.map((at, index) => numbers.read(cells[at] ?? "", COLUMNS[index], line));
    const flaw = findFlaw(row, columns[0].at(-1) ?? -Infinity);
    if (flaw !== undefined) refuse(line, flaw);
    for (let index = 0; index < row.length; index++) columns[index].push(row[index]);
  });
  numbers.refuseIfAmbiguous();
  if (columns[0].length === 0) refuse(header.line, "No rows follow the header");
  return columns;
}

function findFlaw([timeS, ratePpm, upMs, downMs]: number[], previousS: number): string | undefined {
  if (timeS <= previousS) return `time_s must rise, but ${timeS} follows ${previousS}`;
  if (Math.abs(ratePpm) > RATE_PPM_MAX) return `freq_ppm is ${ratePpm}, beyond ±${RATE_PPM_MAX}`;
  if (upMs < 0) return `up_ms is ${upMs}, and a delay cannot be negative`;
  if (downMs < 0) return `down_ms is ${downMs}, and a delay cannot be negative`;
  return undefined;
}

/** Takes a decimal point or a decimal comma, provided that the whole file shows which it means. */
class NumberReader {
  private first: { mark: string; text: string; line: number } | undefined;
  private isMarkCertain = false;

  constructor(private readonly refuse: Refuse) {}

  read(cell: string, column: string, line: number): number {
    const text = cell.trim().replace("\u2212", "-");
    const value = Number(text.replace(",", "."));
    if (text === "") this.refuse(line, `${column} is empty`);
    if (!NUMBER.test(text) || !Number.isFinite(value)) {
      this.refuse(line, `${column} is "${text}". Write a plain number, such as 1234.5`);
    }
    const mark = /[.,]/.exec(text)?.[0];
    if (mark === undefined) return value;
    this.first ??= { mark, text, line };
    if (mark !== this.first.mark) {
      this.refuse(
        line,
        `${column} is "${text}", but line ${this.first.line} has "${this.first.text}". ` +
          "Use one decimal mark, and no thousands separator",
      );
    }
    this.isMarkCertain ||= !MAYBE_THOUSANDS.test(text);
    return value;
  }

  refuseIfAmbiguous(): void {
    if (this.first === undefined || this.isMarkCertain) return;
    this.refuse(
      this.first.line,
      `The comma in "${this.first.text}" may mark decimals or thousands. ` +
        "Use a decimal point, and no thousands separator",
    );
  }
}
