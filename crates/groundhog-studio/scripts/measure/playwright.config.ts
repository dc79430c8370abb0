/** The Studio's timings. They are printed, and not judged. */

import { join } from "node:path";

import { defineConfig } from "@playwright/test";

import tests from "../../playwright.config.ts";

const target = join(import.meta.dirname, "../../../../target");
process.env.GROUNDHOG_BIN ??= join(target, "release/groundhog");

export default defineConfig(tests, {
  testDir: ".",
  testMatch: "timings.ts",
  outputDir: join(target, "studio-timings"),
  workers: 1,
  timeout: 0,
});
