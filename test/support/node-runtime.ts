import type { Runtime } from "./stage.js";

export function nodeRuntime(print: (line: string) => void): Runtime {
  return {
    print,
    toJson: (value) => JSON.stringify(value),
    fromJson: (text) => JSON.parse(text),
    filter: (list, keeps) => list.filter(keeps),
    isName: (text) => typeof text === "string" && /^[\w-]{1,32}$/.test(text),
  };
}
