/** Prints figures to three decimals, a column for each key of `columns`. */
export function printColumns(columns: Record<string, object>): void {
  const rows: Record<string, Record<string, unknown>> = {};
  for (const [column, figures] of Object.entries(columns)) {
    for (const [name, value] of Object.entries(figures)) {
      (rows[name] ??= {})[column] = typeof value === "number" ? Number(value.toFixed(3)) : value;
    }
  }
  console.table(rows);
}

/** Any problem makes the exit code 1. */
export function printProblems(problems: string[]): void {
  console.log(problems.length === 0 ? "Every check passed." : problems.join("\n"));
  if (problems.length > 0) process.exitCode = 1;
}
