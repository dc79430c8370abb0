import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

import { test as base } from "@playwright/test";

import { largePayload, user } from "../../tests/harness/logs.ts";
import { Server, TARGET } from "../../tests/harness/server.ts";
import { appendOrders, flood } from "./orders.ts";
import { clickMs, firstScreenMs, installProbes, longestTask, memory, spread } from "./probes.ts";

/** It is kept between runs. */
const LONG_LOG = join(TARGET, "fixtures/studio-log");
const LONG_LOG_EVENTS = 10_000_000;
const FLOOD_SECONDS = Number(process.env.FLOOD_SECONDS ?? 45);
const ROUNDS = 7;

const test = base.extend<{ server: Server }>({
  server: async ({ page }, provide) => {
    const server = new Server("127.0.0.1");
    await installProbes(page);
    await provide(server);
    await server.remove();
  },
});

test("load the long log", async ({ server }) => {
  await server.start("--data-dir", LONG_LOG);
  for (let count = await server.count(); count < LONG_LOG_EVENTS; count += 10_000) {
    await appendOrders(server, count, 10_000);
  }
});

test("first screen", async ({ browser, server }) => {
  const samples = [];
  for (let round = 0; round < ROUNDS; round++) {
    // Each time a server that has just started, and a tab with nothing cached.
    await server.restart("--data-dir", LONG_LOG);
    const page = await browser.newPage();
    await installProbes(page);
    await page.goto(server.link);
    samples.push(await firstScreenMs(page));
    await page.close();
  }
  console.log(`first screen over ${await server.count()} events: ${spread(samples)}`);
});

test("50,000 events a second", async ({ page, server }) => {
  await server.start();
  const enough = AbortSignal.timeout(1000 * FLOOD_SECONDS);
  const [rate, began] = [flood(server, 50_000, enough), performance.now()];
  await page.goto(server.link);
  await firstScreenMs(page);
  await longestTask(page);
  const clicks = [];
  while (!enough.aborted) {
    for (let second = 0; second < 5; second++) {
      await setTimeout(900);
      clicks.push(await clickMs(page, ".events tbody a", ".panel .tree"));
      await clickMs(page, ".panel .bar button", ".split:not(:has(.panel))");
    }
    const task = await longestTask(page);
    const seconds = Math.round((performance.now() - began) / 1000);
    const newest = await page.locator(".events tbody a").first().innerText();
    console.log(
      `${seconds} s: newest on show ${newest}, longest task ${task}, ${await memory(page)}`,
    );
    // Collecting the garbage is a task too.
    await longestTask(page);
  }
  console.log(`${Math.round(await rate)} events a second; opening an event: ${spread(clicks)}`);
});

test("5 MB payloads", async ({ page, server }) => {
  await server.start();
  const payload = largePayload();
  for (let n = 0; n < 50; n++) await server.append("shop", user(`big-${n}`, payload));
  await server.text("/v1/seal", {});
  await page.goto(server.link);
  console.log(
    `a list of payloads of ${JSON.stringify(payload).length} bytes: ${Math.round(await firstScreenMs(page))} ms`,
  );
  await longestTask(page);

  const [opening, unfolding] = [[] as number[], [] as number[]];
  for (let row = 1; row <= ROUNDS; row++) {
    opening.push(await clickMs(page, `.events tr:nth-child(${row}) a`, ".panel .tree"));
    unfolding.push(await clickMs(page, ".panel .fold", ".panel .tree ul ul"));
    await clickMs(page, ".panel .bar button", ".split:not(:has(.panel))");
  }
  console.log(`opening one: ${spread(opening)}\nunfolding its array: ${spread(unfolding)}`);
  console.log(`longest task: ${await longestTask(page)}`);
});
