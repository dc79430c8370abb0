import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { defineConfig } from "@playwright/test";

const onPath = (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, "chromium"));
const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
if (executablePath === undefined) throw new Error("put chromium on PATH, or its path in CHROMIUM");

export default defineConfig({
  testDir: "tests",
  fullyParallel: true,
  workers: 2,
  forbidOnly: true,
  reporter: "list",
  // These only turn a hang into a failure.
  timeout: 240_000,
  expect: { timeout: 45_000 },
  use: {
    viewport: { width: 1360, height: 850 },
    actionTimeout: 45_000,
    // Far from UTC, so that a time shown or read as local is caught.
    timezoneId: "Asia/Kolkata",
    screenshot: "only-on-failure",
    launchOptions: { executablePath },
  },
});
