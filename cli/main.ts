#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { InputError } from "../firmware/toolchain/input-error.js";
import { addBuildCommand } from "./build.js";
import { addCredentialsCommand } from "./credentials.js";
import { addDemoCommand } from "./demo.js";
import { addFlashCommand } from "./flash.js";
import { addGatewayCommand } from "./gateway.js";
import { addInitCommand } from "./init.js";
import { addPortsCommand } from "./ports.js";
import { addSimCommand } from "./sim.js";
import { addStatusCommand } from "./status.js";
import { addVerifyCommand } from "./verify.js";

const EXIT_FAILED = 1;
const EXIT_BAD_INPUT = 2;

const program = new Command("driftlock")
  .description("Shared time with a guaranteed error bound for microcontrollers, over MQTT")
  .exitOverride();
addDemoCommand(program);
addGatewayCommand(program);
addSimCommand(program);
addBuildCommand(program);
addInitCommand(program);
addPortsCommand(program);
addFlashCommand(program);
addVerifyCommand(program);
addCredentialsCommand(program);
addStatusCommand(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    // Commander has printed its own message.
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_BAD_INPUT;
  } else {
    console.error(`error: ${error instanceof Error ? error.message : error}`);
    process.exitCode = error instanceof InputError ? EXIT_BAD_INPUT : EXIT_FAILED;
  }
}
