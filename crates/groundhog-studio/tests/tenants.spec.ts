import { shop, user } from "./harness/logs.ts";
import {
  answer,
  button,
  expect,
  expectAccessible,
  link,
  region,
  rows,
  test,
} from "./harness/test.ts";

test("every op asks first, and then is done", async ({ page, server, open, provoked }) => {
  await open("/tenants");
  const row = (name: string) => rows(page).filter({ has: link(page, name) });
  const asking = async (opener: string, verb: string, text?: string) => {
    const count = await server.count();
    await button(page, opener).click();
    await expect(page.getByRole("dialog")).toBeVisible();
    expect(await server.count()).toBe(count);
    await answer(page, verb, text);
    await expect(page.getByRole("dialog")).toHaveCount(0);
  };

  await asking("New tenant", "Create", "acme");
  await expect(row("acme")).toContainText("active");
  await asking("Fork acme", "Fork", "copy");
  await expect(row("copy")).toContainText("acme");
  await asking("Snapshot acme", "Take snapshot", "first");
  expect(await server.text("/api/v1/t/acme/snapshots")).toContain('"first"');

  await asking("Suspend acme", "Suspend");
  await expect(row("acme")).toContainText("suspended");
  await link(page, "acme").click();
  await expect(page.getByText("acme is suspended")).toBeVisible();
  await page.goBack();
  await asking("Resume acme", "Resume");
  await expect(row("acme")).toContainText("active");

  await button(page, "Delete acme").click();
  await page.getByRole("textbox").fill("acm");
  await expect(button(page, "Delete")).toBeDisabled();
  // The page watches for the word, which passes by itself and so could fall between two looks.
  const told = await page.getByRole("status", { name: "Last action" }).evaluateHandle((status) => {
    const texts: string[] = [];
    const changes = { subtree: true, childList: true, characterData: true };
    new MutationObserver(() => texts.push(status.textContent)).observe(status, changes);
    return texts;
  });
  await answer(page, "Delete", "acme");
  await expect
    .poll(async () => (await told.jsonValue()).join())
    .toContain("events stay in the log");
  await expect(row("copy")).toContainText("a deleted tenant");
  await expect(button(page, "Delete default")).toHaveCount(0);

  await asking("Compact", "Compact");
  await expect(page.getByRole("contentinfo")).toContainText("335 sealed");

  provoked.push(400);
  await button(page, "New tenant").click();
  await answer(page, "Create", "github");
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("already");
  await expectAccessible(page);
});

test("schemas show their fields, their misfits and the state of the migration", async ({
  page,
  server,
  open,
}) => {
  await shop(server);
  await server.append("shop", user("odd", { name: 7 }));
  server.write("app.eel", "schema users { name: Text indexed, age: Int? }\n");
  await server.restart("--schema", "app.eel");

  await open("/schemas?tenant=shop");
  const migration = region(page, "Migration");
  await expect(migration).toContainText("pending");
  await expect(rows(region(page, "users"))).toContainText([
    /name.*Text.*indexed/,
    /age.*Int.*optional/,
  ]);
  await button(page, "Migrate now").click();
  await answer(page, "Migrate");
  await expect(migration).toContainText("up to date");
  await expect(region(page, "users")).toContainText("1 row does not fit");
  await link(page, "Tenants").click();
  await expect(rows(page)).toHaveText([/^default.*none/, /^github.*none/, /^shop.*version 1/]);
});
