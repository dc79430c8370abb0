/** Generated events, each with a payload of about 300 bytes. */

import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";

import type { Server } from "../../tests/harness/server.ts";

const NOTE = "Leave the parcel with the neighbours if nobody is in. ".repeat(3);

function order(n: number): string {
  const payload = `{"customer":"cus_${(n * 7919) % 100_000}","items":[{"quantity":${(n % 5) + 1},"sku":"sku_${n % 9973}"}],"note":"${NOTE}","number":${n},"status":"paid","total":${(n % 50_000) / 100}}`;
  return `{"stream":"orders_${n % 10}","record_key":"ord_${n}","kind":"upserted","payload":${payload}}`;
}

export async function appendOrders(server: Server, first: number, count: number): Promise<void> {
  const events = Array.from({ length: count }, (_, n) => order(first + n)).join();
  await server.text(
    "/v1/events",
    `{"source":"shop","batch_id":"${randomUUID()}","events":[${events}]}`,
  );
}

/** Keeps to a rate until `signal`, and returns the rate that it reached. */
export async function flood(
  server: Server,
  perSecond: number,
  signal: AbortSignal,
): Promise<number> {
  const [began, batch] = [performance.now(), perSecond / 20];
  let sent = 0;
  while (!signal.aborted) {
    await appendOrders(server, sent, batch);
    sent += batch;
    await setTimeout(Math.max(0, began + (1000 * sent) / perSecond - performance.now()));
  }
  return (1000 * sent) / (performance.now() - began);
}
