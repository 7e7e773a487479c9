/** One group or one replica, for the dashboard and `driftlock groups`. */
import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { isSameSecret, resetProof } from "../data-folder/credentials.js";
import type { GroupService } from "../groups/group-service.js";
import type { GroupViews } from "../groups/group-views.js";
import { sendJson, sendText } from "./send.js";

export const RESET_PATH = "/api/replica/reset";
export const CHALLENGE_HEADER = "driftlock-challenge";
export const PROOF_HEADER = "driftlock-proof";

export class GroupRoutes {
  readonly #service: GroupService;
  readonly #views: GroupViews;
  readonly #dataDir: string;
  /** It changes with each reset, so that a proof that was overheard is of no use. */
  #challenge = randomUUID();

  constructor(service: GroupService, views: GroupViews, dataDir: string) {
    this.#service = service;
    this.#views = views;
    this.#dataDir = dataDir;
  }

  sendGroup(query: URLSearchParams, response: ServerResponse): void {
    const view = this.#views.whole(query.get("name") ?? "");
    if (view === undefined) return sendText(response, 404, "There is no such group");
    sendJson(response.setHeader(CHALLENGE_HEADER, this.#challenge), view);
  }

  sendExport(query: URLSearchParams, response: ServerResponse): void {
    const found = this.#service.exportOf(...namesIn(query));
    if (found === undefined) return sendText(response, 404, "There is no such replica");
    sendJson(response, { format: 1, ...found });
  }

  sendValue(query: URLSearchParams, response: ServerResponse): void {
    const [group, name] = namesIn(query);
    const value = this.#service.witness?.groups.get(group)?.replicas.newestValueOf(name);
    if (value === undefined) return sendText(response, 404, "No member has sent its value");
    sendJson(response, value);
  }

  async reset(
    query: URLSearchParams,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    if (request.method !== "POST") {
      return sendText(response.setHeader("Allow", "POST"), 405, "A reset needs POST");
    }
    const names = namesIn(query);
    const expected = resetProof(this.#dataDir, this.#challenge, ...names);
    if (expected === undefined || !isSameSecret(String(request.headers[PROOF_HEADER]), expected)) {
      const message = "A reset needs driftlock groups, with this gateway's own folder in --data";
      return sendText(response, 403, message);
    }
    this.#challenge = randomUUID();
    await this.#service.reset(...names).then(
      (exportPath) => sendJson(response, { exportPath }),
      (error: Error) => sendText(response, 503, error.message),
    );
  }
}

function namesIn(query: URLSearchParams): [group: string, name: string] {
  return [query.get("group") ?? "", query.get("name") ?? ""];
}
