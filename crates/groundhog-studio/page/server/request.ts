/** One request to the server, and the one kind of error that it ends in. */

import { type Parameters, withQuery } from "../address/address.ts";
import { token } from "./token.ts";

/** The status of a request that got no whole answer. */
export const NO_ANSWER = 0;
/** The status of a failure in the page itself. */
export const IN_PAGE = -1;

const MAYBE_DONE =
  "The server did not answer, so this may or may not have been done. Check before you repeat it.";

export class Problem extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  static of(error: unknown): Problem {
    if (error instanceof Problem) return error;
    return new Problem(IN_PAGE, error instanceof Error ? error.message : String(error));
  }

  /** Whether the same request may soon succeed. */
  get passing(): boolean {
    return [NO_ANSWER, 429, 502, 503, 504].includes(this.status);
  }

  /** The same failure, as that of a write. A proxy that gives up knows no more than the page does. */
  ofWrite(): Problem {
    return [NO_ANSWER, 502, 504].includes(this.status)
      ? new Problem(this.status, MAYBE_DONE)
      : this;
  }
}

interface Options {
  query?: Parameters;
  /** JSON text, which makes the request a POST. */
  body?: string;
  signal?: AbortSignal;
}

/** The answer as it was sent, for JSON whose numbers and order of members matter. */
export async function requestText(path: string, { query = {}, body, signal }: Options = {}) {
  const headers = new Headers();
  if (token.value) headers.set("Authorization", `Bearer ${token.value}`);
  if (body !== undefined) headers.set("Content-Type", "application/json");
  const method = body === undefined ? "GET" : "POST";
  let response: Response, text: string;
  try {
    // Payloads must not linger in the browser's cache, where no erasure reaches them.
    response = await fetch(withQuery(path, query), {
      method,
      headers,
      body,
      signal,
      cache: "no-store",
    });
    text = await response.text();
  } catch {
    throw new Problem(NO_ANSWER, "The server did not answer.");
  }
  if (!response.ok) throw new Problem(response.status, causeIn(text) ?? `HTTP ${response.status}`);
  return text;
}

export async function request<T>(path: string, options?: Options): Promise<T> {
  return JSON.parse(await requestText(path, options)) as T;
}

/** `/v1` has a code and a message, `/api` mostly has its message in `error`, and a proxy has neither. */
function causeIn(text: string): string | undefined {
  try {
    const { message, error } = JSON.parse(text) as { message?: string; error?: string };
    return message ?? error;
  } catch {
    return undefined;
  }
}
