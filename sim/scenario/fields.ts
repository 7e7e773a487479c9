export * from "../../firmware/toolchain/input/fields.js";
