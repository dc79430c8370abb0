/** The routes that are about the server. */

import { Problem, request } from "./request.ts";

export interface Server {
  version: string;
  started_at: string;
  has_tokens: boolean;
  named_token: { name: string; scopes: string[] } | null;
}

export interface Stats {
  page_count: number;
  wal_bytes: number;
  checkpoint_lsn: number;
  corruption_count: number;
  db_dir: string;
}

export interface Health {
  ok: boolean;
  corruption: { reports: { identity: string; count: number; last_seen_unix_secs: number }[] };
  wal: { current_lsn: number; checkpoint_lsn: number; bytes: number };
  recovery: { replayed_frames: number; open_micros: number };
  fsync: {
    count: number;
    max_micros: number;
    total_micros: number;
    buckets: { le_micros: number | null; count: number }[];
  };
  page_count: number;
  db_dir: string;
}

export const PAGE_BYTES = 4096;

export const server = (signal: AbortSignal) => request<Server>("/api/v1/server", { signal });
export const stats = (signal: AbortSignal) => request<Stats>("/api/v1/stats", { signal });
export const health = (signal: AbortSignal) => request<Health>("/api/v1/health/detail", { signal });

/** Why a server that still answers reads is unwell: its writer has stopped, or it is a stale replica. */
export async function ailment(signal: AbortSignal): Promise<string | undefined> {
  try {
    await request("/healthz", { signal });
    return undefined;
  } catch (error) {
    // Any other failure shows in the other requests, or is a proxy that keeps this route to itself.
    const problem = Problem.of(error);
    return problem.status === 503 ? problem.message : undefined;
  }
}
