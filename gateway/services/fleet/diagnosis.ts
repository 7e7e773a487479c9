/** What the gateway can tell is wrong, in words. docs/internals/diagnoses.md says how. */

export type BoardDiagnosisKind =
  | "shared-id"
  | "boot-loop"
  | "throwing"
  | "wrong-bound"
  | "oscillator"
  | "rebooted"
  | "power-save"
  | "congested";

export type DiagnosisKind = "host-slewed" | BoardDiagnosisKind | "host-unsynchronised";

export interface Diagnosis {
  kind: DiagnosisKind;
  /** A few words, for a heading or a badge. */
  title: string;
  /** Both are whole sentences that name no board, so they suit one board's page too. */
  explanation: string;
  cure: string;
  /** How many boards it affects, and the first five. None for `host-unsynchronised`. */
  boardCount: number;
  ids: string[];
}

/** Worst first. */
export const WORDS: Record<DiagnosisKind, Pick<Diagnosis, "title" | "explanation" | "cure">> = {
  "host-slewed": {
    title: "Many boards faulted at once",
    explanation:
      "Oscillators do not fail together, so this points to the gateway's own oscillator, or to a rating that they share.",
    cure: "Raise tolerancePpm and stabilityPpm if you tightened them. If the gateway is in a virtual machine, whose clock can change its rate, move it to a real one.",
  },
  "shared-id": {
    title: "Two boards share an id",
    explanation: "Two running boards use one id, and keep taking each other's connection.",
    cure: "Build or flash each board with its own --id.",
  },
  "boot-loop": {
    title: "A board keeps rebooting",
    explanation:
      "It has booted three times or more without being asked to, each within ten minutes of the last.",
    cure: "Read its console for an error, a watchdog or a lack of memory, and check that its supply holds while the radio sends.",
  },
  throwing: {
    title: "The app is throwing",
    explanation:
      "Since the board last started, its app has had an uncaught error in the last minute, or one that cut its start short.",
    cure: "Mend the line that the last error names, and run driftlock update. driftlock logs follows the board's console.",
  },
  "wrong-bound": {
    title: "The audit caught a wrong bound",
    explanation:
      "The gateway's own stamps prove that the true time lay outside bounds that the board gave.",
    cure: "Distrust its recent stamps, and raise tolerancePpm and stabilityPpm in its rating until they cover its oscillator.",
  },
  oscillator: {
    title: "The oscillator is outside its rating",
    explanation:
      "The board faulted: its clock ran further from the gateway's than its rating allows.",
    cure: "Raise tolerancePpm and stabilityPpm in its rating, or keep it away from heat. Turn off anything else that sets its clock, such as SNTP.",
  },
  rebooted: {
    title: "A board rebooted",
    explanation:
      "It started again without a goodbye, and neither flash nor update asked it to. This goes after ten minutes.",
    cure: "If nobody reset it, check its supply, and read its console for an error or a watchdog.",
  },
  "power-save": {
    title: "Power save is on",
    explanation:
      "Replies wait for the access point's next beacon, which widens the bound. The bound still holds.",
    cure: 'Turn Wi-Fi power save off, if the battery allows. Build the board with --ssid, which does so, or call require("Wifi").setConfig({ powersave: "none" }) after joining. An ESP32 must have Bluetooth off first.',
  },
  congested: {
    title: "The link is congested",
    explanation:
      "Half of the recent round trips were far slower than this link's best, which widens the bound. The bound still holds.",
    cure: "Move bulk traffic off this network, choose a quieter Wi-Fi channel, or bring the board nearer to its access point.",
  },
  "host-unsynchronised": {
    title: "The host's clock is not synchronised",
    explanation: "The boards agree with each other, but may all be far from UTC.",
    cure: "Give the gateway's host a time server: timedatectl set-ntp true.",
  },
};
