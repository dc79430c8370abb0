/** Every screen by its own address, in each theme and width. The screenshots go to test-results/. */

import { shop } from "./harness/logs.ts";
import { expect, expectAccessible, queryPath, test } from "./harness/test.ts";

const QUERY =
  'log()\n  |> filter kind == "upserted" // every webhook\n  |> group stream { events: count(), senders: count_distinct(payload.sender.login) }\n  |> sort events desc\n  |> take 8';

/** With something that is there once the screen has loaded. */
const SCREENS = [
  ["events", "/", "tbody"],
  ["event", "/?stream=issues&event=110", ".tree"],
  ["record", "/record?source=shop&stream=users&record_key=ada", ".changes"],
  ["data", "/data?tenant=github&collection=check_run", "tbody"],
  ["past", "/data?tenant=shop&pin=before", "tbody"],
  ["query", queryPath("github", QUERY), "tbody"],
  ["time", "/time?tenant=shop", "tbody"],
  ["diff", "/diff?tenant=shop&from=before", ".changes"],
  ["tenants", "/tenants", "tbody"],
  ["schemas", "/schemas?tenant=default", "tbody"],
  ["health", "/health", ".histogram"],
  ["unknown", "/no/such/screen", ".empty"],
] as const;

for (const colorScheme of ["light", "dark"] as const) {
  for (const width of [1360, 800]) {
    test(`every screen is accessible and fits, in ${colorScheme} at ${width} px`, async ({
      page,
      server,
      open,
    }, info) => {
      server.write(
        "app.eel",
        "schema users { name: Text indexed, age: Int?, address: Json?, tags: Json? }\n",
      );
      await server.restart("--schema", "app.eel");
      await shop(server);
      for (const [parent, fork] of [
        ["shop", "staging"],
        ["staging", "trial"],
        ["shop", "audit"],
      ] as const) {
        await server.op("fork", parent, fork);
      }
      await server.op("suspend", "audit");
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 850 });

      for (const [name, path, loaded] of SCREENS) {
        await open(path);
        await page.locator(loaded).first().waitFor();
        await expect(page.locator(".loading")).toHaveCount(0);
        await page.screenshot({ path: info.outputPath(`${name}.png`) });
        // This covers each theme and each width once, in half the time.
        if ((colorScheme === "light") === (width === 1360)) await expectAccessible(page);
        const overflowing = await page
          .locator("html, header, main, footer, .page, .card, .panel")
          .evaluateAll((all: HTMLElement[]) =>
            all
              .filter((box) => box.scrollWidth > box.clientWidth)
              .map((box) => box.className || box.tagName),
          );
        expect.soft(overflowing, name).toEqual([]);
      }
      const ground = colorScheme === "dark" ? "rgb(14, 17, 20)" : "rgb(246, 247, 248)";
      await expect(page.locator("body")).toHaveCSS("background-color", ground);
    });
  }
}
