import { play } from "./scripted-board.js";

declare const exports: Record<string, unknown>;
exports.play = play;
