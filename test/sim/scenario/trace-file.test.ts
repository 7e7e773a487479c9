import { expect, test } from "vitest";
import { loadTrace } from "../../../sim/scenario/trace-file.js";
import { scratchFolder } from "./scratch.js";

const write = scratchFolder();
const HEADER = "time_s,freq_ppm,up_ms,down_ms\n";
const CLEAN = `${HEADER}0,-11.409,3.86,2.5\n1.5,12,1000.25,17\n`;
const GERMAN = CLEAN.replaceAll(",", ";").replaceAll(".", ",");

test.each<[string, string | Buffer]>([
  ["clean", CLEAN],
  ["a byte order mark and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
  ["UTF-16 with tabs", Buffer.from(`\ufeff${CLEAN.replaceAll(",", "\t")}`, "utf16le")],
  ["semicolons and decimal commas", `sep=;\n${GERMAN}`],
  ["a title, empty rows and a comment", `Bench 2, "east",,\n,,,\n\n${CLEAN},,,\n# end\n`],
  ["quotes", CLEAN.replace(/[^,\n]+/g, '"$&"')],
  ["spaces and a typographic minus", CLEAN.replaceAll(",", " , ").replace("-", "\u2212")],
  [
    "other columns, in another order",
    "Down (ms),note,UP_MS,Freq ppm,time_s\n2.5,a,3.86,-11.409,0\n17,,1.00025E3,12,1.5\n",
  ],
  ["a later first time", CLEAN.replace("\n0,", "\n100,").replace("\n1.5", "\n101.5")],
])("reads %s", async (_, contents) => {
  expect(await loadTrace(write("trace.csv", contents))).toMatchObject({
    timeMs: Float64Array.of(0, 1500),
    ratePpm: Float64Array.of(-11.409, 12),
    upMs: Float64Array.of(3.86, 1000.25),
    downMs: Float64Array.of(2.5, 17),
    durationMs: 3000,
  });
});

test.each([
  ["", ":1: No column is named time_s"],
  ["Title\ntime_s,freq_ppm,up_us,down_ms\n", ":2: No column is named up_ms"],
  ["time_s,freq_ppm,up_ms,up_ms,down_ms\n", ":1: up_ms names 2 columns"],
  [HEADER, ":1: No rows follow the header"],
  [`${CLEAN}\n2,1,,1\n`, ":5: up_ms is empty"],
  [`${CLEAN}2,1,1\n`, ":4: down_ms is empty"],
  [`${CLEAN}2,#N/A,1,1\n`, ':4: freq_ppm is "#N/A"'],
  [`${CLEAN}#REF!,1,1,1\n`, ':4: time_s is "#REF!"'],
  [`${CLEAN}2,1e999,1,1\n`, ':4: freq_ppm is "1e999"'],
  [`${CLEAN}2,1,5,1,1\n`, ":4: 5 cells, but the header has 4"],
  [`${CLEAN}1.5,1,1,1\n`, ":4: time_s must rise, but 1.5 follows 1.5"],
  [`${CLEAN}2,1,1,-1\n`, ":4: down_ms is -1"],
  [`${CLEAN}2,-1000000,1,1\n`, ":4: freq_ppm is -1000000"],
  [`${CLEAN}"2,1,1,1\n`, ":4: Quote Not Closed"],
  [`${CLEAN}"1,000",1,1,1\n`, ':4: time_s is "1,000", but line 2 has "-11.409"'],
  [`${GERMAN}1.000;1;1;1\n`, ':4: time_s is "1.000", but line 2 has "-11,409"'],
  [`${HEADER}0,"1,234",1,1\n`, ':2: The comma in "1,234" may mark decimals or thousands'],
])("refuses bad trace %#, naming the line and the cause", async (contents, message) => {
  await expect(loadTrace(write("trace.csv", contents))).rejects.toThrow(`trace.csv${message}`);
});
