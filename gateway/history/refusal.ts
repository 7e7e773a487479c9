/** The user asked for something that cannot be given. */
export class ExportRefusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}
