/** What a replica, a fenced writer and a proxy answer. The answers are mocked, since they need a bucket. */

import { shop } from "./harness/logs.ts";
import { answer, button, expect, mock, queryPath, region, rows, test } from "./harness/test.ts";

const READ_ONLY = {
  error: "read_only",
  message: "this is a read-only replica; send writes to the log's writer",
};

for (const [who, status, body, said] of [
  ["a replica refuses says so", 403, READ_ONLY, "Not allowed. This is a read-only replica"],
  ["a proxy gives up on may have been done", 504, "", "may or may not have been done"],
] as const) {
  test(`a write or an op that ${who}`, async ({ page, server, open, provoked }) => {
    provoked.push(status);
    await shop(server);
    await mock(page, /\/api\/v1\/t\/\w+\/(query|ops)/, status, body);
    await open(queryPath("shop", "users |> delete"));
    await button(page, "Run").click();
    await answer(page, "Write");
    await expect(page.getByRole("alert")).toContainText(said);

    await open("/tenants");
    await button(page, "Suspend shop").click();
    await answer(page, "Suspend");
    await expect(page.getByRole("dialog").getByRole("alert")).toContainText(said);
  });
}

test("a fenced writer says where to go", async ({ page, open, provoked }) => {
  provoked.push(503);
  await open("/");
  await expect(rows(page)).toHaveCount(50);
  const message = "another writer has taken this log over; go to that one";
  const unmock = await mock(page, /\/v1\//, 503, { error: "writer_poisoned", message });
  await expect(region(page, "Notices")).toContainText("Another writer has taken this log over");
  await expect(page.getByText("Live", { exact: true })).toHaveCount(0);
  unmock();
  await expect(region(page, "Notices")).toBeEmpty();
});

test("a stale replica is not called healthy", async ({ page, open, provoked }) => {
  provoked.push(503);
  const message = "the replica has not reached its bucket for 31 s";
  const unmock = await mock(page, /\/healthz/, 503, { error: "replica_stale", message });
  await open("/health");
  await expect(region(page, "Notices")).toContainText("has not reached its bucket for 31 s");
  await expect(page.getByText("Not healthy", { exact: true })).toBeVisible();
  unmock();
  await expect(page.getByText("Healthy", { exact: true })).toBeVisible();
  await expect(region(page, "Notices")).toBeEmpty();
});
