import type { Locator } from "@playwright/test";

import { shop, user } from "./harness/logs.ts";
import { button, editor, expect, link, region, rows, test } from "./harness/test.ts";

async function tabTo(target: Locator, key = "Tab"): Promise<void> {
  await target.waitFor();
  for (let presses = 0; presses < 100; presses++) {
    if (await target.evaluate((element) => element.matches(":focus"))) return;
    await target.page().keyboard.press(key);
  }
  throw new Error(`${key} never reaches ${String(target)}`);
}

test("an event is found, opened and closed by keyboard", async ({ page, server, open }) => {
  await open("/");
  const bars = page.getByRole("toolbar").getByRole("button");
  await tabTo(bars.last());
  await page.keyboard.press("Home");
  await expect(bars.first()).toBeFocused();

  await tabTo(link(page, "Event 329"));
  await expect(page.getByText("Held while a row has the focus")).toBeVisible();
  await server.append("shop", user("ada", 1));
  await expect(page.getByRole("contentinfo")).toContainText("330 events");
  await expect(rows(page).first()).toContainText(/^329/);

  await page.keyboard.press("Enter");
  const panel = region(page, "Event 329");
  await expect(panel).toBeFocused();
  await tabTo(panel.getByRole("button", { name: /^sender/ }));
  await page.keyboard.press("Enter");
  await expect(panel).toContainText("login:");
  await page.keyboard.press("Escape");
  await expect(link(page, "Event 329")).toBeFocused();
});

test("a query is run and an op is done by keyboard", async ({ page, server, open }) => {
  await shop(server);
  await open("/data?tenant=shop");
  await tabTo(link(page, "Query"));
  await page.keyboard.press("Enter");
  await expect(page.getByRole("main")).toBeFocused();
  await tabTo(editor(page));
  await page.keyboard.type("users |> take 1");
  await page.keyboard.press("Control+Enter");
  await expect(rows(page)).toHaveText([/Ada/]);

  await tabTo(link(page, "Tenants"), "Shift+Tab");
  await page.keyboard.press("Enter");
  await tabTo(button(page, "Fork shop"));
  await page.keyboard.press("Enter");
  await expect(page.getByRole("textbox")).toBeFocused();
  await page.keyboard.press("Escape");
  await expect(button(page, "Fork shop")).toBeFocused();
  await page.keyboard.press("Enter");
  await expect(page.getByRole("textbox")).toBeFocused();
  await page.keyboard.type("trial\n");
  await expect(link(page, "trial")).toBeVisible();
});
