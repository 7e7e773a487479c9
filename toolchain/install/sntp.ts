/** SNTP steps an ESP's clock unseen, and after a step forward the bounds are wrong until the next exchange. */

export function callsSntp(code: string): boolean {
  return /\bsetSNTP\b/.test(code);
}

export const SNTP_HARM = "calls setSNTP, which steps the clock that driftlock counts on.";
