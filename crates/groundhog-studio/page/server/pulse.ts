/**
 * What the page knows of the server from asking once a second. Everything live follows from
 * this, so the page's work does not grow with the rate of events.
 */

import { batch, computed, signal } from "@preact/signals";

import * as log from "./log.ts";
import { Problem } from "./request.ts";
import * as status from "./status.ts";
import { token } from "./token.ts";

const BEAT_MS = 1000;
const TIMEOUT_MS = 15_000;
const BEATS_PER_SLOW_COUNT = 3;
/** Each query write with a `batch_id` adds an event here, which invalidates nothing that was read. */
const RECEIPTS_STREAM = "groundhog.receipts";

/** Why the log cannot be read: no connection, no token or no right. */
export const trouble = signal<Problem | undefined>(undefined);
/** What is wrong with a server whose log can be read. */
export const ailment = signal<string | undefined>(undefined);
/** Whether /api takes the token. With none configured, /v1 is open all the same. */
export const views = signal<"open" | "locked" | "restarted">("open");
/** When the server came back, if it has restarted under this page. */
export const restartedAt = signal<string | undefined>(undefined);
export const server = signal<status.Server | undefined>(undefined);
export const stats = signal<status.Stats | undefined>(undefined);
/** The length of the log, once it is known. */
export const count = signal<number | undefined>(undefined);
/** The same, less often, for what costs more to read. */
export const slowCount = signal(0);
export const eventsPerSecond = signal(0);
/** Changes when what was read may no longer hold: after a reconnection, a tenant op or an erasure. */
export const revision = signal(0);

let last: { identity: string; count: number; atMs: number } | undefined;
let acceptedToken: string | undefined;
let beats = 0;
let current = new AbortController();

/** Asks now, and then again each second. After its own write, the page need not wait to see it. */
export function beat(): void {
  beats = 0;
  void repeat();
}

export function startPulse(): void {
  // It runs at once, and whenever the token changes, in this tab or another.
  computed(() => token.value).subscribe(beat);
  addEventListener("visibilitychange", beat);
}

async function repeat(): Promise<void> {
  current.abort();
  const { signal } = (current = new AbortController());
  do {
    try {
      await ask(AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]));
    } catch (error) {
      if (signal.aborted) return;
      trouble.value = Problem.of(error);
    }
    await new Promise((resolve) => setTimeout(resolve, BEAT_MS));
  } while (!signal.aborted && !document.hidden);
}

async function ask(signal: AbortSignal): Promise<void> {
  const sent = token.value;
  // Tenant ops, retirements and erasures are all events of this source.
  const { previews, snapshot, erasing } = await log.previews(
    { source: "system", limit: 1 },
    signal,
  );
  const [changeId, about, unwell] = await Promise.all([
    previews[0]?.stream === RECEIPTS_STREAM ? findLastChangeId(signal) : previews[0]?.event_id,
    Promise.all([status.server(signal), status.stats(signal)]).catch((error: unknown) => {
      if (Problem.of(error).status !== 401) throw error;
    }),
    status.ailment(signal),
  ]);
  signal.throwIfAborted();

  const identity = JSON.stringify([changeId, erasing, about?.[0].started_at, sent]);
  const now = { identity, count: snapshot.frontier_event_count, atMs: performance.now() };
  batch(() => {
    if (last && (last.identity !== identity || trouble.value)) revision.value++;
    const seconds = last && beats > 0 && !trouble.value ? (now.atMs - last.atMs) / 1000 : Infinity;
    eventsPerSecond.value = Math.max(0, now.count - (last?.count ?? 0)) / seconds;
    if (beats++ % BEATS_PER_SLOW_COUNT === 0 || !count.value) slowCount.value = now.count;
    [trouble.value, count.value, stats.value, last] = [undefined, now.count, about?.[1], now];
    ailment.value = unwell;
    noteServer(about?.[0], sent);
  });
}

/** The ID of the last event of `system` that is no receipt. IDs sort in log order. */
async function findLastChangeId(signal: AbortSignal): Promise<string | undefined> {
  const streams = (await log.streams("system", signal)).filter(
    ({ stream }) => stream !== RECEIPTS_STREAM,
  );
  return streams
    .map((stream) => stream.frontier_event_id)
    .sort()
    .at(-1);
}

function noteServer(now: status.Server | undefined, sent: string): void {
  const before = server.value;
  if (now === undefined) {
    // The token of a link stops working only when its server does.
    views.value = sent === acceptedToken ? "restarted" : "locked";
    return;
  }
  if (before && before.started_at !== now.started_at) restartedAt.value = now.started_at;
  if (JSON.stringify(before) !== JSON.stringify(now)) server.value = now;
  [views.value, acceptedToken] = ["open", sent];
}
