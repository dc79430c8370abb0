import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { user } from "./harness/logs.ts";
import { BINARY } from "./harness/server.ts";
import {
  button,
  downloaded,
  expect,
  expectAccessible,
  link,
  region,
  rows,
  test,
} from "./harness/test.ts";

test("the chain head, the flushes and the tail follow the log", async ({ page, server, open }) => {
  await open("/health");
  await expect(page.getByText("329 events not yet sealed")).toBeVisible();
  await server.append("shop", user("ada", 1));
  const { chain_head } = await server.json<{ chain_head: string }>("/v1/head");
  await expect(region(page, "Chain")).toContainText(chain_head);
  await expect(page.getByRole("contentinfo")).toContainText(
    /Connected330 events.* MB stored.* MB tail0 sealed/,
  );

  const { fsync } = await server.json<{ fsync: { count: number } }>("/api/v1/health/detail");
  const bars = region(page, "Flush latency").getByRole("definition");
  await expect
    .poll(async () => (await bars.allInnerTexts()).reduce((sum, text) => sum + Number(text), 0))
    .toBe(fsync.count);

  server.write("head.json", await downloaded(button(page, "head.json")));
  const verdict = execFileSync(BINARY, ["verify", "--chain", "--against", "head.json"], {
    cwd: server.dir,
  });
  expect(verdict.toString()).toContain('"ok":true');

  await server.text("/v1/seal", {});
  await expect(page.getByText(/\b0 events not yet sealed/)).toBeVisible();
});

test("damage that a read meets is reported", async ({ page, server, open, provoked }) => {
  await server.text("/v1/seal", {});
  await server.stop();
  const dir = join(server.dir, "data/log");
  const [segment = ""] = readdirSync(dir).filter((name) => name.endsWith(".seg"));
  const [path, bytes] = [join(dir, segment), readFileSync(join(dir, segment))];
  const middle = statSync(path).size >> 1;
  bytes.writeUInt8(bytes.readUInt8(middle) ^ 1, middle);
  writeFileSync(path, bytes);
  await server.start();
  await expect(server.text("/v1/previews?limit=1000")).rejects.toThrow("500");

  provoked.push(500);
  await open("/tenants");
  await link(page, "Damage found").click();
  await expect(page.getByText("Damaged", { exact: true })).toBeVisible();
  await expect(rows(region(page, "Damage reports")).first()).toContainText(segment);
  await expectAccessible(page);
});
