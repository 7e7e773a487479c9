const ANSWER_MS_MAX = 15_000;

/** A failure is an error whose message is for the reader. The feed's next message tries again. */
export async function fetchJson<Answer>(address: string): Promise<Answer | Error> {
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(ANSWER_MS_MAX) });
    if (response.ok) return await response.json();
    // A proxy's refusal may be empty, or a whole page.
    const isWords = !response.headers.get("Content-Type")?.includes("html");
    const words = isWords ? (await response.text()).trim() : "";
    return new Error(words || `The answer had status ${response.status}`);
  } catch {
    return new Error("The gateway did not answer");
  }
}
