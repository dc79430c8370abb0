/** Each test has a server loaded with the webhooks, and fails on any error in the console. */

import { readFile } from "node:fs/promises";

import { AxeBuilder } from "@axe-core/playwright";
import { test as base, expect, type Locator, type Page } from "@playwright/test";

import { webhooks } from "./logs.ts";
import { Server } from "./server.ts";

export { expect };

interface Fixtures {
  /** Set it to start with no events. */
  emptyLog: boolean;
  server: Server;
  /** The browser logs each failed request by itself. A test adds the failures that it brings about. */
  provoked: (number | "net::ERR")[];
  /** Opens a view by a link with a token. */
  open: (path: string, token?: string) => Promise<void>;
}

export const test = base.extend<Fixtures>({
  emptyLog: [false, { option: true }],
  // eslint-disable-next-line no-empty-pattern -- Playwright reads what a fixture needs from this pattern.
  provoked: ({}, provide) => provide([]),

  server: async ({ emptyLog }, provide, { parallelIndex }) => {
    const server = new Server(`127.0.1.${parallelIndex + 1}`);
    try {
      await server.start();
      if (!emptyLog) await server.append("github", ...webhooks());
      await provide(server);
    } finally {
      await server.remove();
    }
  },

  page: async ({ page, context, server, provoked }, provide) => {
    const faults: string[] = [];
    context.on("console", (message) => {
      const text = message.text();
      const expected =
        text.startsWith("Failed to load resource") &&
        provoked.some((cause) => text.includes(` ${cause}`));
      if (message.type() === "error" && !expected)
        faults.push(`${text} (${message.location().url})`);
    });
    context.on("weberror", (error) => faults.push(String(error.error())));
    context.on("request", (request) => {
      if (new URL(request.url()).origin !== server.url) faults.push(`asked ${request.url()}`);
    });
    await provide(page);
    expect(faults).toEqual([]);
    // The server stops next, which the page would report.
    await page.goto("about:blank");
  },

  open: async ({ page, server }, provide) => {
    await provide(async (path, token = server.token) => {
      await page.goto(`${server.url}${path}${path.includes("?") ? "&" : "?"}token=${token}`);
    });
  },
});

export async function expectAccessible(page: Page): Promise<void> {
  const { violations } = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  expect
    .soft(
      serious.map(
        ({ id, nodes }) => `${id}: ${nodes[0]?.html ?? ""} ${nodes[0]?.failureSummary ?? ""}`,
      ),
    )
    .toEqual([]);
}

/** The text of the file that a click on `button` saves. */
export async function downloaded(button: Locator): Promise<string> {
  const [download] = await Promise.all([button.page().waitForEvent("download"), button.click()]);
  return readFile(await download.path(), "utf8");
}

export const button = (within: Page | Locator, name: string) =>
  within.getByRole("button", { name, exact: true });
export const link = (within: Page | Locator, name: string) =>
  within.getByRole("link", { name, exact: true });
export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const rows = (within: Page | Locator) => within.locator("tbody > tr");
export const editor = (page: Page) => page.getByRole("textbox", { name: "Query" });
export const queryPath = (tenant: string, q: string) =>
  `/query?${new URLSearchParams({ tenant, q }).toString()}`;

/** Answers the dialog that an op opens. */
export async function answer(page: Page, verb: string, text?: string): Promise<void> {
  const dialog = page.getByRole("dialog");
  if (text !== undefined) await dialog.getByRole("textbox").fill(text);
  await button(dialog, verb).click();
}

/** Answers the requests that match in the server's place, until the returned function is called. */
export async function mock(page: Page, url: RegExp, status: number, body: string | object) {
  let mocking = true;
  const text = typeof body === "string" ? body : JSON.stringify(body);
  await page.route(url, (route) =>
    mocking ? route.fulfill({ status, body: text }) : route.fallback(),
  );
  return () => void (mocking = false);
}
