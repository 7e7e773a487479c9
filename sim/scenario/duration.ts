export * from "../../firmware/toolchain/input/duration.js";
