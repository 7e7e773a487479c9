/** Long enough for an answer to leave, and too short for an app to go to sleep first. */
const RESTART_MS = 20;

export function restart(): void {
  // On Linux a reboot ends the process.
  setTimeout(process.env.BOARD === "LINUX" ? () => load() : () => E.reboot(), RESTART_MS);
}
