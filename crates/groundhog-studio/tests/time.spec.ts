import { shop, user } from "./harness/logs.ts";
import { answer, button, editor, expect, link, region, rows, test } from "./harness/test.ts";

test.beforeEach(({ server }) => shop(server));

test("a snapshot pins every screen, plainly, until the user goes back to now", async ({
  page,
  open,
  provoked,
}) => {
  await open("/time?tenant=shop");
  await link(page, "Pin to before").click();
  await page.reload();
  const banner = region(page, "Notices");
  await expect(banner).toContainText(
    "You are looking at the past: snapshot “before” of shop, position 332",
  );
  await expect(page).toHaveTitle(/\(past\)/);
  await expect(rows(page)).toHaveText([/^ada.*London/, /^bo/]);

  await link(page, "Events").click();
  await expect(rows(page).first()).toContainText(/^332.*snapshot_named/);
  await link(page, "ada").click();
  await expect(page.locator(".versions > li")).toHaveText([/London/]);

  provoked.push(400);
  await link(page, "Query").click();
  await editor(page).fill("users |> delete");
  await button(page, "Run").click();
  await expect(page.getByRole("alert")).toContainText("cannot write");
  await link(page, "Tenants").click();
  await expect(banner).toContainText("This screen is not pinned");
  await expect(button(page, "Fork shop")).toBeDisabled();

  await link(page, "Data").click();
  await link(page, "Back to now").click();
  await expect(rows(page)).toHaveText([/^ada.*Paris/, /^cy/]);
  await expect(banner).toBeEmpty();
});

test("a position, an event or a time pins the page", async ({ page, server, open }) => {
  await open("/time?tenant=shop");
  await page.getByRole("spinbutton").fill("330");
  await button(page, "Pin to position").click();
  await expect(rows(page)).toHaveText([/^ada.*London/]);

  await open("/?event=331");
  await link(page, "Pin to this event").click();
  await expect(rows(page).first()).toContainText(/^331/);

  // An event in a later second than all the others.
  const newest = async () =>
    (await server.json<{ events: { observed_at: string }[] }>("/v1/events?order=desc&limit=1"))
      .events[0]?.observed_at ?? "";
  const second = (await newest()).slice(0, 19);
  await expect.poll(() => new Date().toISOString().slice(0, 19) > second).toBe(true);
  await server.append("shop", user("later", 1));
  await open("/time?tenant=shop");
  await page.getByLabel("Time (UTC)").fill(second.replace(/:00$/, ""));
  await button(page, "Pin to time").click();
  await expect(region(page, "Notices")).toContainText(
    `position 336, ${second.replace("T", " ")} UTC`,
  );
  await expect(rows(page)).toHaveText([/^ada/, /^cy/]);
});

test("a time pin in any form that the server accepts resolves to the same position", async ({
  page,
  server,
  open,
}) => {
  type Page = { events: { observed_at: string }[] };
  const { events } = await server.json<Page>("/v1/events?order=desc&limit=1");
  const observedAt = events[0]?.observed_at ?? "";
  const millis = Date.parse(observedAt);
  await expect.poll(() => Date.now()).toBeGreaterThan(millis);
  await server.append("shop", user("later", 1));
  const formatLocal = (offsetHours: number) =>
    new Date(millis + offsetHours * 3_600_000).toISOString().slice(0, -1);

  for (const [time, position] of [
    [observedAt, 336],
    [formatLocal(0), 336],
    [`${formatLocal(0).replace("T", " ")}999 UTC`, 336],
    [`${formatLocal(9)}+0900`, 336],
    [`${formatLocal(9)}+09`, 336],
    [`${formatLocal(-7)} -0700`, 336],
    ["2999-01-01 00:00", 337],
    ["2999-01-01", 337],
  ] as const) {
    await open(`/data?tenant=shop&pin=${encodeURIComponent(`@${time}`)}`);
    await expect(region(page, "Notices")).toContainText(`position ${position},`);
    await expect(rows(page)).toHaveCount(position === 336 ? 2 : 3);
  }
});

test("a period with no offset is not shown in the browser's time zone", async ({ page, open }) => {
  await open("/?since=2020-01-01T12:00:00");
  await expect(page.getByText("2020-01-01T12:00:00")).toBeVisible();
});

test("a pin that names nothing shows why, and no rows", async ({ page, open, provoked }) => {
  provoked.push(400);
  for (const [pin, reason] of [
    ["absent", "has no snapshot named “absent”"],
    ["@999", "past the end of the log, at position 336"],
    ["@2026-02-30T00:00:00Z", "neither a position, such as @42, nor a time"],
    ["@June 10, 2025", "neither a position, such as @42, nor a time"],
  ] as const) {
    await open(`/data?tenant=shop&pin=${pin}`);
    await expect(page.getByRole("alert")).toContainText(reason);
    await expect(rows(page)).toHaveCount(0);
  }
});

test("a snapshot is taken, and forks make a tree", async ({ page, server, open }) => {
  await open("/time?tenant=shop");
  await button(page, "Take snapshot").click();
  await answer(page, "Take snapshot", "after the sale");
  await expect(rows(page)).toHaveText([/^after the sale.*337/, /^before.*332/]);

  const forks = region(page, "Forks");
  for (const name of ["trial", "deeper"]) {
    await button(forks, "Fork").click();
    await answer(page, "Fork", name);
    await link(forks, name).click();
    await expect(link(forks, name)).toHaveAttribute("aria-current", "true");
  }
  await expect(forks.locator("li li li")).toHaveText("deeperforked at 339");
  expect(await server.query("deeper", "users")).toHaveLength(2);

  await server.op("delete", "trial");
  await expect(forks.locator("li").first()).toHaveText(/^a deleted tenantdeeper/);
});

test("two points are compared down to the fields", async ({ page, open }) => {
  await open("/time?tenant=shop");
  await link(page, "Diff to now from before").click();
  const users = region(page, "users");
  await expect(users).toContainText("1 changed, 1 added, 1 removed");
  await expect(rows(users)).toHaveText([
    /^address\.city"London" ?"Paris"/,
    /^tags\[0\]absent"owner"/,
  ]);
  await button(users, "removed bo").click();
  await expect(users).toContainText('name: "Bo"');
  await button(users, "added cy").click();
  await expect(users).toContainText('city: "Oslo"');

  await page.getByLabel("From").fill("@330");
  await page.getByLabel("To", { exact: true }).fill("before");
  await button(page, "Compare").click();
  await page.reload();
  await expect(users.getByRole("button")).toHaveText(["added bo"]);
});
