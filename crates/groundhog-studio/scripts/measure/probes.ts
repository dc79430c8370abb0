/** Clocks and gauges inside the page, so that the driver's own delays do not count. */

import type { Page } from "@playwright/test";

interface Probes {
  longestTaskMs: number;
  /** When the frame that first had what `selector` matches was done. */
  painted: (selector: string) => Promise<number>;
  firstScreen: Promise<number>;
}

declare const probes: Probes;

export async function installProbes(page: Page): Promise<void> {
  await page.addInitScript(() => {
    const painted = (selector: string) =>
      new Promise<number>((resolve) => {
        const look = () => {
          if (document.querySelector(selector)) setTimeout(() => resolve(performance.now()));
          else requestAnimationFrame(look);
        };
        requestAnimationFrame(look);
      });
    const probes: Probes = {
      longestTaskMs: 0,
      painted,
      firstScreen: painted("main:has(.events tbody tr):has(.bars span)"),
    };
    new PerformanceObserver((tasks) => {
      probes.longestTaskMs = Math.max(
        probes.longestTaskMs,
        ...tasks.getEntries().map((task) => task.duration),
      );
    }).observe({ type: "longtask" });
    Object.assign(globalThis, { probes });
  });
}

/** From the start of the navigation until the list and the chart are painted. */
export const firstScreenMs = (page: Page) => page.evaluate(() => probes.firstScreen);

/** From a click until its effect is painted. */
export function clickMs(page: Page, target: string, effect: string): Promise<number> {
  return page.evaluate(
    async ({ target, effect }) => {
      const began = performance.now();
      document.querySelector<HTMLElement>(target)?.click();
      return (await probes.painted(effect)) - began;
    },
    { target, effect },
  );
}

/** Since it was last asked. A browser reports only the tasks of 50 ms or more. */
export async function longestTask(page: Page): Promise<string> {
  const ms = await page.evaluate(() => {
    const { longestTaskMs } = probes;
    probes.longestTaskMs = 0;
    return longestTaskMs;
  });
  return ms === 0 ? "under 50 ms" : `${ms} ms`;
}

/** What is left after a garbage collection. */
export async function memory(page: Page): Promise<string> {
  const session = await page.context().newCDPSession(page);
  await session.send("HeapProfiler.collectGarbage");
  const { usedSize } = await session.send("Runtime.getHeapUsage");
  const { nodes } = await session.send("Memory.getDOMCounters");
  await session.detach();
  return `heap ${(usedSize / 1e6).toFixed(2)} MB, ${nodes} DOM nodes`;
}

export function spread(samplesMs: number[]): string {
  const sorted = samplesMs.map(Math.round).sort((a, b) => a - b);
  return `median ${sorted[sorted.length >> 1] ?? NaN} ms, longest ${sorted.at(-1) ?? NaN} ms of ${sorted.length}`;
}
