/** What the tests put in a log. */

import { readFileSync } from "node:fs";
import { join } from "node:path";

import { type NewEvent, type Server, TARGET } from "./server.ts";

/** `cargo xtask fixtures --no-logs` fetches it. */
const WEBHOOKS = process.env.GROUNDHOG_WEBHOOKS ?? join(TARGET, "fixtures/webhooks.ndjson");

/** GitHub's 329 example webhooks. A stream is a type of webhook, and a key its action and number. */
export function webhooks(): NewEvent[] {
  const lines = readFileSync(WEBHOOKS, "utf8").trimEnd().split("\n");
  return lines.map((line, index) => {
    const { name, payload } = JSON.parse(line) as { name: string; payload: { action?: string } };
    return { stream: name, record_key: `${payload.action ?? name}-${index + 1}`, payload };
  });
}

export const user = (record_key: string, payload: unknown, kind?: string): NewEvent => ({
  stream: "users",
  record_key,
  payload,
  kind,
});

export const ADA = { name: "Ada", age: 36, address: { city: "London" }, tags: ["admin", "dev"] };

/**
 * The tenant `shop`, in seven events. At its snapshot `before` it has ada and bo. Since then ada
 * has moved, bo has gone and cy has come.
 */
export async function shop(server: Server): Promise<void> {
  await server.append("shop", user("ada", ADA), user("bo", { name: "Bo", age: 17 }));
  await server.op("snapshot", "shop", "before");
  await server.append(
    "shop",
    user("ada", { ...ADA, address: { city: "Paris" }, tags: ["owner", "admin", "dev"] }),
    user("bo", null, "deleted"),
    user("cy", { name: "Cy", age: 52, address: { city: "Oslo" } }),
    user("ada", { page: "/cart" }, "viewed"),
  );
}

/** About 5 MB: many small objects, and one long string. */
export function largePayload() {
  const items = Array.from({ length: 80_000 }, (_, n) => ({
    n,
    sku: `sku-${n}`,
    tags: ["a", "b"],
  }));
  return { items, text: "long ".repeat(275_000) };
}
