/** What a log holds is shown and saved as it is, and stays text. */

import { user } from "./harness/logs.ts";
import { button, downloaded, expect, link, queryPath, region, rows, test } from "./harness/test.ts";

const MARKUP = '<img src=x onerror="alert(1)"><b>&amp;';

test("markup in a key, a name or a payload is text on every screen", async ({
  page,
  server,
  open,
}) => {
  await server.append("shop", user(MARKUP, { [MARKUP]: "old" }));
  await server.op("snapshot", "shop", MARKUP);
  await server.append("shop", user(MARKUP, { [MARKUP]: MARKUP }), user(MARKUP, MARKUP, MARKUP));
  const encoded = encodeURIComponent(MARKUP);
  for (const [path, place] of [
    ["/?event=333", ".panel .badge"],
    ["/?event=332", ".tree .name"],
    [`/record?source=shop&stream=users&record_key=${encoded}`, ".changes tbody th"],
    ["/data?tenant=shop", "tbody td"],
    [queryPath("shop", "users"), "thead th:last-of-type"],
    ["/time?tenant=shop", "tbody th"],
    [`/diff?tenant=shop&from=${encoded}`, ".changes tbody th"],
    [`/data?tenant=shop&pin=${encoded}`, ".banner"],
    [`/data?tenant=${encoded}`, ".empty"],
  ] as const) {
    await open(path);
    await expect(page.locator(place).first()).toContainText(MARKUP);
    await expect(page.locator("b, img:not(.brand img)")).toHaveCount(0);
  }
});

test("the security policy stops a script that did get into the page", async ({
  browser,
  server,
}) => {
  // In a context of its own, since the browser reports the refusal as an error.
  const page = await browser.newPage();
  await page.goto(server.link);
  const refused = await page.evaluate(() => {
    const violation = new Promise<string>((resolve) => {
      addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
    });
    document.body.append(
      Object.assign(document.createElement("script"), { text: "document.body.id = 'ran'" }),
    );
    return document.body.id === "ran" ? "nothing" : violation;
  });
  expect(refused).toBe("script-src-elem");
  await page.close();
});

test("numbers and the order of members are kept", async ({ page, server, open }) => {
  // In canonical form. JavaScript would put "9" first, and lose `__proto__`.
  const payload =
    '{"":1e+21,"10":9007199254740992,"9":1e-7,"__proto__":{"a\\"],":"\\\\"},"b":[0.1,[],{}]}';
  const event = `{"stream":"users","record_key":"k","kind":"upserted","payload":${payload}}`;
  await server.text("/v1/events", `{"source":"shop","batch_id":"b","events":[${event}]}`);

  await open("/?event=330");
  await expect(region(page, "Event 330").locator(".leaf")).toHaveText([
    '"": 1e+21',
    "10: 9007199254740992",
    "9: 1e-7",
    'a"],: "\\\\"',
    "0: 0.1",
    "1: []",
    "2: {}",
  ]);
  expect(await downloaded(button(page, "Download the JSON"))).toBe(`${payload}\n`);

  await open(queryPath("shop", "users |> select { z: `10`, `2`: `9`, `1`: _payload }"));
  await expect(page.getByRole("columnheader")).toHaveText([/^Row/, /^z/, /^2/, /^1/]);
  expect(await downloaded(button(page, "Download JSON"))).toBe(
    `[{"z":9007199254740992,"2":1e-7,"1":${payload}}]\n`,
  );
});

test("a formula stays text in the CSV, and a number stays a number", async ({
  page,
  server,
  open,
}) => {
  const values = [
    "=1+1",
    "+1",
    "-1",
    "@SUM(A1)",
    " =1",
    "\tx",
    'a,"b"\nç',
    -1.5,
    null,
    true,
    { a: "=1" },
  ];
  await server.append("shop", ...values.map((value, n) => user(`k${10 + n}`, { "=name": value })));
  await open("/data?tenant=shop");
  await link(page, "Open as query").click();
  await expect(rows(region(page, "Result"))).toHaveCount(values.length);
  const cells = [
    `"'=1+1"`,
    `"'+1"`,
    `"'-1"`,
    `"'@SUM(A1)"`,
    `"' =1"`,
    `"'\tx"`,
    '"a,""b""\nç"',
    "-1.5",
    "",
    "true",
    '"{""a"":""=1""}"',
  ];
  const lines = [`\ufeff"id","'=name"`, ...cells.map((cell, n) => `"k${10 + n}",${cell}`)];
  expect(await downloaded(button(page, "Download CSV"))).toBe(`${lines.join("\r\n")}\r\n`);
});
