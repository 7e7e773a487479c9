/** How a command finds a running gateway, and asks it over HTTP. */
import { existsSync } from "node:fs";
import { type Command, Option } from "commander";
import type { z } from "zod";
import { httpTokenPath, loadHttpToken } from "../gateway/data-folder/credentials.js";
import { isLoopback } from "../gateway/network/loopback.js";
import { InputError } from "../input/input-error.js";
import { DEFAULT_HTTP_PORT, dataOption, parsePort } from "./options.js";

export interface AddressOptions {
  http: number;
  url?: string;
  data: string;
}

const ANSWER_MS_MAX = 10_000;
const REFUSED_CURE = ". Start `driftlock gateway`, or give its --http or --url.";

export function addAddressOptions(command: Command): Command {
  return command
    .option(
      "--http <port>",
      "the gateway's HTTP port on this machine",
      parsePort,
      DEFAULT_HTTP_PORT,
    )
    .addOption(
      new Option("--url <url>", "another machine's, with DRIFTLOCK_HTTP_TOKEN").conflicts("http"),
    )
    .addOption(dataOption());
}

export class RunningGateway {
  readonly #url: URL;
  readonly #token: string | undefined;

  constructor(options: AddressOptions) {
    this.#url = parseUrl(options.url ?? `http://127.0.0.1:${options.http}`);
    this.#token = tokenFor(this.#url, options.data);
  }

  async ask(path: string, method = "GET", headers: Record<string, string> = {}): Promise<Response> {
    const token = this.#token;
    const response = await fetch(new URL(path, this.#url), {
      method,
      headers: token === undefined ? headers : { ...headers, Authorization: `Bearer ${token}` },
      redirect: "error",
      signal: AbortSignal.timeout(ANSWER_MS_MAX),
    }).catch(({ message, cause }: Error & { cause?: NodeJS.ErrnoException }) => {
      const cure = cause?.code === "ECONNREFUSED" ? REFUSED_CURE : "";
      throw this.#failure(`${cause?.code ?? message}${cure}`);
    });
    if (response.status === 401) throw this.#failure("it needs its token in DRIFTLOCK_HTTP_TOKEN");
    return response;
  }

  async bodyOf<Body>(response: Response, schema: z.ZodType<Body>): Promise<Body> {
    const body = schema.safeParse(await response.json().catch(() => undefined));
    if (body.success) return body.data;
    const { pathname } = new URL(response.url);
    throw this.#failure(`${pathname} gave no gateway's answer (${response.status})`);
  }

  async get<Body>(path: string, schema: z.ZodType<Body>): Promise<Body> {
    return this.bodyOf(await this.ask(path), schema);
  }

  #failure(cause: string): Error {
    return new Error(`Cannot read the gateway at ${this.#url.origin}: ${cause}`);
  }
}

function parseUrl(text: string): URL {
  const url = URL.parse(text);
  if (url !== null && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  throw new InputError("--url is http://HOST:PORT. A token goes in DRIFTLOCK_HTTP_TOKEN.");
}

/** This machine's own token is never sent to another. */
function tokenFor(url: URL, dataDir: string): string | undefined {
  const given = process.env.DRIFTLOCK_HTTP_TOKEN?.trim();
  if (given && !/^[!-~]+$/.test(given)) throw new InputError("DRIFTLOCK_HTTP_TOKEN is no token.");
  const isStored = isLoopback(url.hostname) && existsSync(httpTokenPath(dataDir));
  return given || (isStored ? loadHttpToken(dataDir) : undefined);
}
