/** Source maps for Lua, whose errors name a line and no column. */
import { encodedMappings, type SourceMapSegment, TraceMap } from "@jridgewell/trace-mapping";

/** The file is relative to the app's folder, and the line is counted from 1. */
export type SourceLine = [file: string, line: number];

/** Takes the source of each line of the built app, if it has one. */
export function mapLines(lines: (SourceLine | undefined)[]): string {
  const sources = [...new Set(lines.flatMap((place) => place?.[0] ?? []))];
  const segments = lines.map((place): SourceMapSegment[] =>
    place ? [[0, sources.indexOf(place[0]), place[1] - 1, 0]] : [],
  );
  const map = { version: 3 as const, sources, names: [] };
  return JSON.stringify({
    ...map,
    mappings: encodedMappings(new TraceMap({ ...map, mappings: segments })),
  });
}
