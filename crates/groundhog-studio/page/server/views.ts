/** The routes under /api/v1 that are about tenants. */

import { Json } from "../json/json.ts";
import { request, requestText } from "./request.ts";

export interface Tenant {
  id: string;
  numeric_id: number;
  suspended: boolean;
  forked_from: number | null;
  schema_version: number;
}

/** A tenant, now or at a pin. */
export interface Target {
  tenant: string;
  pin?: string;
}

export interface Collection {
  name: string;
  row_estimate: number;
}

export interface Snapshot {
  name: string;
  pages: number;
  created_at: number;
  lsn: number;
}

export interface Schema {
  name: string;
  fields: { name: string; type: string; indexed: boolean; optional: boolean }[];
  nonconforming_rows: number;
}

export interface SchemaStatus {
  schemas: Schema[];
  eel: string;
  fingerprint: string;
  tenant_fingerprint: string;
  pending_migration: boolean;
}

export interface Diff {
  collection: string;
  added: string[];
  removed: string[];
  changed: string[];
  truncated?: true;
}

export interface Op {
  op: "create" | "fork" | "snapshot" | "suspend" | "resume" | "delete" | "compact";
  name?: string;
  target?: string;
}

const of = (tenant: string, route: string) => `/api/v1/t/${encodeURIComponent(tenant)}/${route}`;

export async function tenants(signal: AbortSignal): Promise<Tenant[]> {
  return (await request<{ tenants: Tenant[] }>("/api/v1/tenants", { signal })).tenants;
}

export async function collections({ tenant, pin }: Target, signal?: AbortSignal) {
  const options = { query: { snapshot: pin }, signal };
  return (await request<{ collections: Collection[] }>(of(tenant, "collections"), options))
    .collections;
}

export async function snapshots(tenant: string, signal: AbortSignal): Promise<Snapshot[]> {
  return (await request<{ snapshots: Snapshot[] }>(of(tenant, "snapshots"), { signal })).snapshots;
}

export function schema(tenant: string, signal?: AbortSignal): Promise<SchemaStatus> {
  return request(of(tenant, "schema"), { signal });
}

export function diff(
  tenant: string,
  query: { collection: string; from: string; to: string },
  signal: AbortSignal,
): Promise<Diff> {
  return request(of(tenant, "diff"), { query, signal });
}

/** Returns what the server says that it did. */
export async function apply(op: Op): Promise<string> {
  const body = JSON.stringify(op);
  return (await request<{ message: string }>(of("default", "ops"), { body })).message;
}

/** `params` is the text of a JSON object, so that its numbers arrive as they were typed. */
export async function query(
  { tenant, pin }: Target,
  text: string,
  params: string,
  signal: AbortSignal,
): Promise<Json> {
  const body = `{"query":${JSON.stringify(text)},"params":${params}}`;
  return Json.of(
    await requestText(of(tenant, "query"), { query: { snapshot: pin }, body, signal }),
  );
}
