/** The real binary, serving a log of its own. */

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const TARGET = join(import.meta.dirname, "../../../../target");
export const BINARY = process.env.GROUNDHOG_BIN ?? join(TARGET, "debug/groundhog");
/** A build of the page to test in place of the embedded one. */
const UI = process.env.GROUNDHOG_UI;

export interface NewEvent {
  stream: string;
  record_key: string;
  kind?: string;
  payload: unknown;
}

export class Server {
  readonly dir = mkdtempSync(join(tmpdir(), "studio-"));
  /** What `groundhog studio` printed. */
  link = "";
  /** The token that the test's own requests use. */
  token = "";
  #process?: ChildProcess;
  #address: string;
  #batches = 0;

  /** With a loopback address to itself, nothing else takes its port while it restarts. */
  constructor(host: string) {
    this.#address = `${host}:0`;
  }

  get url(): string {
    return `http://${this.#address}`;
  }

  write(file: string, text: string): void {
    writeFileSync(join(this.dir, file), text);
  }

  async start(...flags: string[]): Promise<void> {
    const args = ["studio", "--listen", this.#address, ...flags, ...(UI ? ["--ui", UI] : [])];
    const child = (this.#process = spawn(BINARY, args, { cwd: this.dir }));
    let said = "";
    child.stderr.on("data", (text: Buffer) => (said += text.toString()));
    this.link = await new Promise((resolve, reject) => {
      createInterface(child.stdout).once("line", resolve);
      child
        .once("error", reject)
        .once("close", () => reject(new Error(`the server exited: ${said}`)));
    });
    const link = new URL(this.link);
    this.#address = link.host;
    this.token = link.searchParams.get("token") ?? this.token;
  }

  async stop(): Promise<void> {
    const child = this.#process;
    this.#process = undefined;
    if (child?.exitCode === null && child.kill("SIGTERM")) await once(child, "exit");
  }

  async restart(...flags: string[]): Promise<void> {
    await this.stop();
    await this.start(...flags);
  }

  /** The tokens are `owner`, which may do everything, and one named after each scope. */
  async restartWithTokens(): Promise<void> {
    const named = ["read", "append"].map(
      (scope) =>
        `[[server.tokens]]\nname = "${scope}er"\ntoken = "${scope}"\nscopes = ["${scope}"]\n`,
    );
    this.write("groundhog.toml", `[server]\ntoken = "owner"\n${named.join("")}`);
    this.token = "owner";
    await this.restart();
  }

  async remove(): Promise<void> {
    await this.stop();
    rmSync(this.dir, { recursive: true });
  }

  /** A POST if there is a body, which is sent as it is if it is text. */
  async text(path: string, body?: unknown): Promise<string> {
    const response = await fetch(this.url + path, {
      method: body === undefined ? "GET" : "POST",
      // A connection kept from before a restart would fail the first request after it.
      headers: {
        Authorization: `Bearer ${this.token}`,
        "Content-Type": "application/json",
        Connection: "close",
      },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text}`);
    return text;
  }

  async json<T>(path: string, body?: unknown): Promise<T> {
    return JSON.parse(await this.text(path, body)) as T;
  }

  async append(source: string, ...events: NewEvent[]): Promise<void> {
    const whole = events.map((event) => ({ ...event, kind: event.kind ?? "upserted" }));
    await this.text("/v1/events", { source, batch_id: `batch-${++this.#batches}`, events: whole });
  }

  async query(tenant: string, query: string): Promise<unknown[]> {
    return (await this.json<{ rows: unknown[] }>(`/api/v1/t/${tenant}/query`, { query })).rows;
  }

  async op(op: string, name: string, target?: string): Promise<void> {
    await this.text("/api/v1/t/default/ops", { op, name, target });
  }

  async count(): Promise<number> {
    return (await this.json<{ frontier_event_count: number }>("/v1/head")).frontier_event_count;
  }
}
