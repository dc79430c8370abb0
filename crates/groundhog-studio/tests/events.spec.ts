import { execFileSync } from "node:child_process";

import { shop, user } from "./harness/logs.ts";
import {
  button,
  downloaded,
  editor,
  expect,
  expectAccessible,
  link,
  mock,
  region,
  rows,
  test,
} from "./harness/test.ts";

test("the newest events arrive live, and wait while paused", async ({ page, server, open }) => {
  await open("/");
  await expect(rows(page)).toHaveCount(50);
  await expect(rows(page).first()).toContainText(/^329.*github.*workflow_run.*-329.*upserted/);

  await server.append("shop", user("ada", 1));
  await expect(rows(page).first()).toContainText(/^330.*shop.*users.*ada/);
  await expect(rows(page)).toHaveCount(50);

  await button(page, "Pause").click();
  await server.append("shop", user("bo", 2), user("cy", 3));
  await expect(page.getByText("Paused, 2 events behind")).toBeVisible();
  await page.reload();
  await expect(rows(page).first()).toContainText(/^330/);
  await button(page, "Resume").click();
  await expect(rows(page).first()).toContainText(/^332.*cy/);
});

test("pages go older and newer without a gap", async ({ page, open }) => {
  await open("/");
  await expect(page.getByText("Positions 280 to 329")).toBeVisible();
  for (const [direction, range] of [
    ["Older", "230 to 279"],
    ["Older", "180 to 229"],
    ["Newer", "230 to 279"],
    ["Newer", "280 to 329"],
  ] as const) {
    await button(page, direction).click();
    await expect(page.getByText(`Positions ${range}`)).toBeVisible();
  }
  await expect(button(page, "Newer")).toBeDisabled();
});

test("filters narrow the list, live in the address, and open as a query", async ({
  page,
  server,
  open,
}) => {
  await shop(server);
  await open("/");
  for (const [label, text, count] of [
    ["Source", "Shop", 6],
    ["Stream", "users", 6],
    ["Key", "ada", 3],
    ["Kind", "upserted", 2],
  ] as const) {
    await page.getByRole("search").getByLabel(label).fill(text);
    await page.keyboard.press("Enter");
    await expect(rows(page)).toHaveCount(count);
  }
  await page.reload();
  await expect(page.getByRole("search").getByLabel("Key")).toHaveValue("ada");

  await link(page, "Open as query").click();
  await expect(editor(page)).toContainText(
    'filter stream == "users" and record_key == "ada" and kind == "upserted"',
  );
  await expect(rows(region(page, "Result"))).toHaveText([/Paris/, /London/]);
  await page.goBack();
  await link(page, "Clear").click();
  await expect(rows(page)).toHaveCount(50);
});

test("the chart counts the whole log, and a bar narrows the list", async ({
  page,
  server,
  open,
}) => {
  await shop(server);
  const { buckets } = await server.json<{ buckets: { event_count: number }[] }>(
    "/v1/volume?buckets=72",
  );
  await open("/?source=github");
  const bars = page.getByRole("toolbar").getByRole("button");
  await expect(bars).toHaveCount(72);
  const counts = await bars.evaluateAll((all) => all.map((bar) => parseInt(bar.ariaLabel ?? "")));
  expect(counts).toEqual(buckets.map((bucket) => bucket.event_count));
  expect(counts.reduce((sum, count) => sum + count)).toBe(336);

  await bars.last().click();
  await expect(page.getByText("No events match")).toBeVisible();
  await bars.first().click();
  await expect(rows(page)).toHaveCount(50);
  await link(page, "Open as query").click();
  await expect(region(page, "Result")).toContainText("100 rows");
});

test("an event opens to its hashes and a folding payload", async ({ page, server, open }) => {
  type Page = { events: Record<"event_id" | "content_hash" | "event_hash" | "payload", string>[] };
  const [event] = (await server.json<Page>("/v1/events?order=desc&limit=1")).events;
  await open("/");
  await link(page, "Event 329").click();
  await page.reload();
  const panel = region(page, "Event 329");
  for (const name of ["event_id", "content_hash", "event_hash"] as const) {
    await expect(panel).toContainText(event?.[name] ?? "absent");
  }
  const sender = panel.getByRole("button", { name: /^sender/ });
  await sender.click();
  await expect(panel).toContainText("login:");
  await sender.click();
  await expect(panel).not.toContainText("login:");
  await button(panel, "Unfold all").click();
  await expect(panel).toContainText("login:");
  expect(JSON.parse(await downloaded(button(panel, "Download the JSON")))).toEqual(event?.payload);
});

test("a record opens to its history, with what each version changed", async ({
  page,
  server,
  open,
}) => {
  await shop(server);
  await open("/");
  await link(page, "ada").first().click();
  const versions = page.locator(".versions > li");
  await expect(versions).toHaveText([/viewed.*\/cart/, /upserted/, /upserted.*London/]);
  await expect(rows(versions.nth(1))).toHaveText([
    /^address\.city"London" ?"Paris"/,
    /^tags\[0\]absent"owner"/,
  ]);

  await server.append("shop", user("ada", null, "deleted"), user("ada", { name: "Back" }));
  await expect(versions).toHaveCount(5);
  await expect(versions.nth(1)).toContainText("The row was deleted.");
  await expect(versions.first()).toContainText('name: "Back"');
});

test("an erased event says so, and its payload leaves the open page", async ({
  page,
  server,
  open,
}) => {
  await shop(server);
  await open("/?source=shop&event=330");
  await expect(region(page, "Event 330")).toContainText("London");

  await server.text("/v1/erasures", { source: "shop", stream: "users", record_key: "ada" });
  await expect(region(page, "Event 330")).toContainText("This payload was erased.");
  await button(page, "Close").click();
  await expect(rows(page).filter({ hasText: "erased" })).toHaveText([/ada/, /ada/, /ada/]);
  await expect(page.locator("body")).not.toContainText(/London|Paris/);
  await expectAccessible(page);

  await link(page, "ada").first().click();
  await expect(page.getByText("This payload was erased.")).toHaveCount(3);
  await open("/data?tenant=shop");
  await expect(rows(page)).toHaveText([/^cy/]);
});

test("a payload that is read during its erasure leaves when that ends", async ({
  page,
  server,
  open,
}) => {
  await shop(server);
  type Page = { previews: { event_id: string }[] };
  const [first] = (await server.json<Page>("/v1/previews?from=330&limit=1")).previews;
  const event = await server.text(`/v1/events/${first?.event_id ?? ""}`);
  await server.text("/v1/erasures", { source: "shop", stream: "users", record_key: "ada" });
  const system = await server.json<Page>("/v1/previews?order=desc&source=system&limit=1");
  // These are the answers of a server that has logged the erasure, and not yet carried it out.
  const ends = [
    await mock(page, /\/v1\/events\//, 200, event),
    await mock(page, /\/v1\/previews.*source=system/, 200, { ...system, erasing: true }),
  ];
  await open("/?event=330");
  await expect(region(page, "Event 330")).toContainText("London");
  for (const end of ends) end();
  await expect(region(page, "Event 330")).toContainText("This payload was erased.");
});

test("a query's receipt reloads no event, and hides no erasure before it", async ({
  page,
  server,
  open,
}) => {
  await shop(server);
  const write = (batch_id: string) =>
    server.text("/api/v1/t/shop/query", { query: "notes |> insert {}", batch_id });
  await open("/?event=330");
  await expect(region(page, "Event 330")).toContainText("London");

  const eventRequests: string[] = [];
  page.on("request", (request) => {
    if (request.url().includes("/v1/events/")) eventRequests.push(request.url());
  });
  await write("first");
  await expect(rows(page).first()).toContainText("groundhog.receipts");
  expect(eventRequests).toEqual([]);

  await server.text("/v1/erasures", { source: "shop", stream: "users", record_key: "ada" });
  await write("second");
  await expect(region(page, "Event 330")).toContainText("This payload was erased.");
});

test.describe(() => {
  test.use({ emptyLog: true });

  for (const tokens of [false, true]) {
    test(`an empty log shows a command that fills it, ${tokens ? "with" : "without"} tokens`, async ({
      page,
      server,
      open,
    }) => {
      if (tokens) await server.restartWithTokens();
      await open("/");
      const command = await page.locator("pre").innerText();
      await expectAccessible(page);
      execFileSync("sh", ["-c", command], {
        env: { PATH: process.env.PATH, TOKEN: "append" },
        stdio: "pipe",
      });
      await expect(rows(page)).toHaveText([/shipped/, /placed/]);
    });
  }
});
