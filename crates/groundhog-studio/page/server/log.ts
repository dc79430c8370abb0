/** The routes under /v1. */

import type { Parameters } from "../address/address.ts";
import { Json } from "../json/json.ts";
import { request, requestText } from "./request.ts";

export interface Head {
  frontier_event_id: string | null;
  frontier_event_count: number;
  chain_head: string;
}

export interface Preview {
  position: number;
  event_id: string;
  source: string;
  stream: string;
  record_key: string;
  kind: string;
  observed_at: string;
  payload_bytes: number;
  payload_start: string;
  erased?: true;
}

export interface Previews {
  previews: Preview[];
  more: boolean;
  snapshot: Head;
  /** An erasure is under way, so some payloads that it covers can still be read. */
  erasing?: true;
}

export interface Bucket {
  since: string;
  until: string;
  event_count: number;
}

/** Newest first, unless `query` has another `order`. */
export function previews(query: Parameters, signal?: AbortSignal): Promise<Previews> {
  return request("/v1/previews", { query: { order: "desc", ...query }, signal });
}

export async function newest(query: Parameters, signal?: AbortSignal) {
  return (await previews({ ...query, limit: 1 }, signal)).previews[0];
}

export async function event(id: string, signal: AbortSignal): Promise<Json> {
  return Json.of(await requestText(`/v1/events/${id}`, { signal }));
}

export function head(signal: AbortSignal): Promise<Head> {
  return request("/v1/head", { signal });
}

export async function volume(buckets: number, signal: AbortSignal): Promise<Bucket[]> {
  const query = { buckets };
  return (await request<{ buckets: Bucket[] }>("/v1/volume", { query, signal })).buckets;
}

/** The first thousand. */
export async function streams(source: string | undefined, signal: AbortSignal) {
  type Page = { streams: { source: string; stream: string; frontier_event_id: string }[] };
  return (await request<Page>("/v1/streams", { query: { source, limit: 1000 }, signal })).streams;
}
