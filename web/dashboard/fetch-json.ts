const ANSWER_MS_MAX = 30_000;

/** A failure is an error whose message is for the reader. The feed's next message tries again. */
export async function fetchJson<Answer>(address: string): Promise<Answer | Error> {
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(ANSWER_MS_MAX) });
    return response.ok ? await response.json() : new Error((await response.text()).trim());
  } catch {
    return new Error("The gateway did not answer");
  }
}
