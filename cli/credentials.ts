import type { Command } from "commander";
import { InputError } from "../firmware/toolchain/input-error.js";
import { issueCredentials, revokeCredentials } from "../gateway/credentials.js";
import { dataOption, parseBoardId } from "./options.js";

interface CredentialsOptions {
  data: string;
  json?: boolean;
  revoke?: boolean;
}

export function addCredentialsCommand(program: Command): void {
  program
    .command("credentials")
    .description("print or revoke the MQTT login of a board or another client")
    .argument("<name>", "a board's id, or a name for another client", parseBoardId)
    .option("--json", "print JSON")
    .option("--revoke", "end the login, and drop its connections")
    .addOption(dataOption())
    .action((name: string, options: CredentialsOptions) => {
      console.log(options.revoke ? revoke(name, options) : issue(name, options));
    });
}

function issue(name: string, { data, json }: CredentialsOptions): string {
  const login = issueCredentials(data, name);
  return json ? JSON.stringify(login) : `username: ${login.username}\npassword: ${login.password}`;
}

function revoke(name: string, { data, json }: CredentialsOptions): string {
  if (!revokeCredentials(data, name)) throw new InputError(`"${name}" has no login in ${data}`);
  return json ? JSON.stringify({ username: name, revoked: true }) : `Revoked ${name}`;
}
