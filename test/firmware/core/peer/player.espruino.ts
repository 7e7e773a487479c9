import { play } from "./player.js";

declare const exports: Record<string, unknown>;
exports.play = play;
