/** What the tests of the updater send. */
import type { Settings } from "../../../../firmware/core/api.js";
import { loadModule } from "../../../../toolchain/install/espruino-modules.js";
import type { StorageFile } from "../../../../toolchain/install/installer.js";
import { openSettings } from "../../../../toolchain/install/settings.js";

export const KEY = "00112233445566778899aabbccddeeff";
export const SYNC_MS = 8000;
export const STEADY_MS = 1000;

export const APP = (name: string, rest = "") =>
  `var clock=require("driftlock").connect();print("${name}",clock.config.level);${rest}`;

export const appOnly = (text: string): StorageFile[] => [{ name: "driftlock.app", text }];

export const isAppCode = (name: string) =>
  /^driftlock(-(?!update)[a-z0-9]+|\.app|\.build)?$/.test(name);

/** An app of two chunks, its config, a module that is new and one that goes. */
export function everyKindOfChange(settings: Settings): StorageFile[] {
  return [
    { name: "driftlock-edges", text: loadModule("driftlock-edges") },
    { name: "driftlock.app", text: APP("new", `/*${"a,".repeat(300)}*/`) },
    { name: "driftlock.json", text: openSettings({ ...settings, config: { level: 2 } }) },
    { name: "driftlock-calendar", text: "" },
  ];
}
