import { largePayload, shop, user } from "./harness/logs.ts";
import { button, expect, link, region, rows, test } from "./harness/test.ts";

test("tenants have collections, and a collection has pages of rows", async ({
  page,
  server,
  open,
}) => {
  const numbered = Array.from({ length: 120 }, (_, n) => user(`u${100 + n}`, { n }));
  await server.append("shop", ...numbered);
  await open("/data");
  await expect(page.getByLabel("Tenant")).toHaveValue("github");
  await page.getByRole("link", { name: /^issues/ }).click();
  await expect(rows(page)).toHaveCount((await server.query("github", "issues")).length);
  await expect(page.getByRole("columnheader", { name: "action Text" })).toBeVisible();

  await page.getByLabel("Tenant").selectOption("shop");
  for (const [first, range] of [
    ["u100", "1–50"],
    ["u150", "51–100"],
  ] as const) {
    await expect(rows(page).first()).toContainText(first);
    await expect(page.getByText(`${range} of 120`)).toBeVisible();
    await button(page, "Next").click();
  }
  await page.reload();
  await expect(rows(page)).toHaveCount(20);
  await expect(button(page, "Next")).toBeDisabled();

  await server.append("shop", user("z", { n: "new" }));
  await link(page, "z").click();
  await expect(region(page, "Event 450")).toContainText('n: "new"');
});

test("a collection whose name is no word, or is a word of the language, opens", async ({
  page,
  server,
  open,
}) => {
  const names = ["1st.try-x", "atomic", "log", "not", "null"];
  await server.append(
    "odd",
    ...names.map((stream) => ({ stream, record_key: `in ${stream}`, payload: 7 })),
  );
  await open("/data?tenant=odd");
  for (const name of names) {
    await link(page, `${name} 1`).click();
    await expect(rows(page)).toHaveText([`in ${name}7`]);
  }
});

test("a 5 MB payload is fetched only when it is opened, and shown a part at a time", async ({
  page,
  server,
  open,
}) => {
  await shop(server);
  await server.append("shop", user("big", largePayload()));
  const large: string[] = [];
  page.on("response", (response) => {
    // An answer that is sent in chunks states no length, and counts as large.
    if (!(Number(response.headers()["content-length"]) < 1e6)) large.push(response.url());
  });

  await open("/");
  await expect(rows(page).first()).toContainText(/big.* MB$/);
  await link(page, "big").click();
  await expect(page.getByRole("button", { name: /^Load .* MB/ })).toBeVisible();
  await link(page, "Data").click();
  await page.getByLabel("Tenant").selectOption("shop");
  await expect(rows(page)).toHaveText([/^ada.*Paris/, /^bigToo large/, /^cy.*Oslo/]);
  expect(large).toEqual([]);

  await link(page, "big").click();
  const panel = region(page, "Event 337");
  await panel.getByRole("button", { name: "items: [ 80,000 items ]" }).click();
  await button(panel, "Show more of the other 79,900").click();
  await panel.getByRole("button", { name: /^199:/ }).click();
  await expect(panel).toContainText('sku: "sku-199"');
  expect((await panel.innerText()).length).toBeLessThan(10_000);
  expect(large).toEqual([expect.stringContaining("/v1/events/")]);
});
