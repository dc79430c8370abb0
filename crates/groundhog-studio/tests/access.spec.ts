/** Tokens, rights, and a server that goes away. */

import { shop, user } from "./harness/logs.ts";
import {
  answer,
  button,
  expect,
  expectAccessible,
  link,
  mock,
  queryPath,
  region,
  rows,
  test,
} from "./harness/test.ts";

test("the token leaves the address at once, and survives a reload", async ({ page, server }) => {
  const asked: string[] = [];
  page.on("request", (request) => asked.push(request.url()));
  await page.goto(server.link);
  expect(await page.evaluate(() => location.href)).toBe(`${server.url}/`);
  await link(page, "Tenants").click();
  await page.reload();
  await expect(rows(page)).toHaveCount(2);
  await page.goBack();
  await expect(page).toHaveURL(`${server.url}/`);
  expect(asked.filter((url) => url.includes(server.token))).toEqual([server.link]);
});

test("a path with two slashes loses its token too, and links to no other host", async ({
  page,
  server,
  open,
}) => {
  await open("//other.example?pin=@1");
  await expect(page).toHaveURL(`${server.url}/other.example?pin=%401`);
  await page.goto(`${server.url}//other.example?pin=@1`);
  await expect(link(page, "Back to now")).toHaveJSProperty("origin", server.url);
});

test("a pasted link gives its whole token", async ({ page, server, provoked }) => {
  provoked.push(401);
  server.write("groundhog.toml", '[server]\ntoken = "a-b.c/d="\n');
  await server.restart();
  await page.goto(server.url);
  await page.getByLabel("Token or link").fill(`${server.url}/?token=a-b.c%2Fd%3D&event=1`);
  await button(page, "Continue").click();
  await expect(rows(page)).toHaveCount(50);
});

test("without the link, the events show and the other screens ask for it", async ({
  page,
  server,
  provoked,
}) => {
  provoked.push(401);
  await page.goto(server.url);
  await expect(rows(page)).toHaveCount(50);
  await link(region(page, "Notices"), "Enter it").click();
  await expect(page.getByRole("alert")).toHaveText("This screen needs the server’s link");
  await expectAccessible(page);
  await page.getByLabel("Token or link").fill(server.link);
  await page.keyboard.press("Enter");
  await expect(page.getByLabel("Tenant")).toHaveValue("github");
});

test("a missing token, a wrong one and a missing right each say so", async ({
  page,
  server,
  open,
  provoked,
}) => {
  provoked.push(401, 403);
  await shop(server);
  await server.restartWithTokens();
  await page.goto(`${server.url}/tenants`);
  for (const [problem, next] of [
    ["This log needs a token", "wrong"],
    ["The server does not know this token", "append"],
    ['The token "appender" lacks the read scope.', "read"],
  ] as const) {
    await expect(page.getByRole("main")).toContainText(problem);
    await page.getByLabel("Token or link").fill(next);
    await button(page, "Continue").click();
  }
  await expect(page.getByRole("contentinfo")).toContainText("reader (read)");
  await button(page, "Suspend shop").click();
  await answer(page, "Suspend");
  await expect(page.getByRole("alert")).toContainText(
    'Not allowed. The token "reader" lacks the admin scope.',
  );

  await open(queryPath("shop", "users |> delete"), "read");
  await button(page, "Run").click();
  await answer(page, "Write");
  await expect(page.getByRole("alert")).toContainText(
    "Not allowed. A write needs the append scope",
  );

  await button(page, "Forget token").click();
  await page.reload();
  await expect(page.getByRole("alert")).toHaveText("This log needs a token");
});

test("a refusal of the page's origin is shown", async ({ page, server, open, provoked }) => {
  provoked.push(403);
  // As a proxy would that adds the header.
  const refusal = await page.request.get(`${server.url}/v1/previews`, {
    headers: { Origin: "http://proxy.example" },
  });
  const unmock = await mock(page, /\/v1\/previews/, refusal.status(), await refusal.text());
  await open("/");
  await expect(page.getByRole("main")).toContainText(
    "With no token set, a foreign Origin is refused.",
  );
  unmock();
  await expect(rows(page)).toHaveCount(50);
});

test("a lost connection and a restart are announced, and the page resumes", async ({
  page,
  server,
  open,
  provoked,
}) => {
  provoked.push("net::ERR", 503);
  await server.restartWithTokens();
  await open("/");
  await expect(rows(page)).toHaveCount(50);
  await server.stop();
  await expect(region(page, "Notices")).toContainText("The connection to the server is lost.");
  await expect(rows(page)).toHaveCount(50);
  await expectAccessible(page);
  await link(page, "Tenants").click();
  await expect(page.getByRole("main")).toContainText("The server did not answer.");

  await server.start();
  await server.append("shop", user("ada", 1));
  await expect(region(page, "Notices")).toContainText(
    /The server restarted at .* The page has resumed/,
  );
  await expect(rows(page)).toHaveText([/^default/, /^github/, /^shop/]);
});

test("a restart with a new link keeps the events coming, and the link revives every tab", async ({
  page,
  context,
  server,
  open,
  provoked,
}) => {
  provoked.push("net::ERR", 401, 503);
  await open("/");
  await expect(rows(page)).toHaveCount(50);
  await server.restart();
  await server.append("shop", user("ada", 1));
  await expect(region(page, "Notices")).toContainText(
    "The server restarted, and printed a new link.",
  );
  await expect(rows(page).first()).toContainText("ada");

  await link(page, "Tenants").click();
  await expect(page.getByRole("alert")).toHaveText("The server restarted, and printed a new link");
  const other = await context.newPage();
  await other.goto(server.link);
  await expect(rows(page)).toHaveCount(3);
  await other.close();
});
