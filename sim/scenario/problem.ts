export * from "../../firmware/toolchain/input/problem.js";
