import { shop } from "./harness/logs.ts";
import {
  answer,
  button,
  editor,
  expect,
  expectAccessible,
  link,
  queryPath,
  region,
  rows,
  test,
} from "./harness/test.ts";

test.beforeEach(({ server }) => shop(server));

test("a query is highlighted and run, with its plan, and kept in the history", async ({
  page,
  open,
}) => {
  await open("/query?tenant=shop");
  const [scan, lookup] = [
    'users |> filter age > 40 and name != "x" // old',
    'users |> filter id == "ada"',
  ];
  await editor(page).fill(scan);
  await expect(page.locator(".tok-stage")).toHaveText(["|>", "filter"]);
  await expect(page.locator(".tok-number, .tok-keyword, .tok-string, .tok-comment")).toHaveText([
    "40",
    "and",
    '"x"',
    "// old",
  ]);
  // The editor's styles got past the security policy.
  await expect(page.locator(".tok-comment")).toHaveCSS("font-style", "italic");
  await page.keyboard.press("Control+Enter");
  await expect(rows(page)).toHaveText([/Cy/]);
  await expect(page.getByText("Plan: scan of users")).toBeVisible();

  await editor(page).fill(lookup);
  await button(page, "Run").click();
  await expect(page.getByText("Plan: index on id of users")).toBeVisible();
  await button(page, "Row 1").click();
  await expect(page.getByRole("dialog")).toContainText('city: "Paris"');
  await expectAccessible(page);

  await page.reload();
  await expect(rows(page)).toHaveText([/Ada/]);
  await expect(region(page, "History").getByRole("button")).toHaveText(["Clear", lookup, scan]);
  await button(page, scan).click();
  await expect(editor(page)).toHaveText(scan);
  await page.goBack();
  await expect(rows(page)).toHaveText([/Cy/]);
});

test("collections, stages and fields are completed", async ({ page, open }) => {
  await open("/query?tenant=github");
  await editor(page).click();
  for (const [typed, choice] of [
    ["issue_c", "issue_comment"],
    [" |> sel", "select"],
    [" { comm", "comment"],
    [".user.log", "login"],
  ] as const) {
    await page.keyboard.type(typed);
    await page
      .getByRole("option")
      .filter({ has: page.getByText(choice, { exact: true }) })
      .click();
  }
  await expect(editor(page)).toHaveText("issue_comment |> select { comment.user.login}");
  await page.keyboard.press("Control+Enter");
  await expect(rows(page).first()).toContainText("Codertocat");
});

test("number, type, count_if and else are completed and highlighted", async ({ page, open }) => {
  await open("/query?tenant=github");
  for (const [typed, choice, role] of [
    ["log() |> filter numb", "number", "function"],
    ["log() |> filter typ", "type", "function"],
    ["log() |> group { n: count_i", "count_if", "function"],
    ["log() |> expect 0 els", "else", "keyword"],
  ] as const) {
    await editor(page).fill(typed.slice(0, -1));
    await page.keyboard.type(typed.slice(-1));
    await page
      .getByRole("option")
      .filter({ has: page.getByText(choice, { exact: true }) })
      .click();
    await expect(page.locator(`.tok-${role}`).last()).toHaveText(choice);
  }
});

test("an error and a warning are marked where they are", async ({ page, open, provoked }) => {
  provoked.push(400);
  await open(queryPath("shop", 'users\n|> filter name != "😀😀" |> where age > 18'));
  await expect(page.getByRole("alert")).toContainText("did you mean filter?");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("where");
  await expectAccessible(page);

  await editor(page).fill('users |> filter city == "Oslo"');
  await expect(page.locator(".cm-lintRange-error")).toHaveCount(0);
  await button(page, "Run").click();
  await expect(page.getByText("did you mean address.city?")).toBeVisible();
  await expect(page.locator(".cm-lintRange-warning")).toHaveText("city");
});

test("what is being typed outlasts a visit to another screen or tenant", async ({ page, open }) => {
  await open(queryPath("shop", "users |> take 1"));
  await editor(page).fill("users |> take 2");
  await link(page, "Health").click();
  await link(page, "Query").click();
  await expect(editor(page)).toHaveText("users |> take 2");
  await page.getByLabel("Tenant").selectOption("github");
  await expect(page).toHaveURL(/github/);
  await expect(editor(page)).toHaveText("users |> take 2");
});

test("parameters are given as JSON", async ({ page, open }) => {
  await open("/query?tenant=shop");
  await editor(page).fill("users |> filter age > $age");
  await page.getByLabel("Parameters").fill("age: 40");
  await button(page, "Run").click();
  await expect(page.getByRole("alert")).toContainText("must be a JSON object");
  await page.getByLabel("Parameters").fill('{"age": 40}');
  await button(page, "Run").click();
  await expect(rows(page)).toHaveText([/Cy/]);
});

test("a long result is paged, and the next result starts at its first page", async ({
  page,
  open,
}) => {
  await open(queryPath("github", "log() |> select { _lsn }"));
  await button(page, "Next").click();
  await expect(page.getByText("51–100 of 329")).toBeVisible();
  await editor(page).fill("log() |> count");
  await button(page, "Run").click();
  await expect(rows(page)).toHaveText(["1329"]);
});

test("a write asks first, and a link never runs one", async ({ page, server, open }) => {
  await open(
    queryPath("shop", 'atomic { users |> filter id == "cy" |> // gone\n delete; users |> count }'),
  );
  await button(page, "Run").click();
  await expectAccessible(page);
  await answer(page, "Cancel");
  expect(await server.query("shop", "users")).toHaveLength(2);

  await button(page, "Run").click();
  await answer(page, "Write");
  await expect(region(page, "Statement 1")).toContainText("1 row deleted");
  await expect(rows(region(page, "Statement 2"))).toHaveText(["11"]);
  expect(await server.query("shop", "users")).toHaveLength(1);

  await editor(page).fill('users |> select { delete: "|> delete" }');
  await button(page, "Run").click();
  await expect(rows(region(page, "Result"))).toHaveText(["1|> delete"]);
});
