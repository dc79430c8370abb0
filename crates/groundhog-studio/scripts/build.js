// Writes dist/, or with --check fails if dist/ is not what this would write.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

import { build } from "esbuild";

process.chdir(join(import.meta.dirname, ".."));

const { outputFiles, metafile } = await build({
  absWorkingDir: process.cwd(),
  entryPoints: [
    { in: "page/main.tsx", out: "studio" },
    { in: "page/style/all.css", out: "studio" },
  ],
  outdir: "dist",
  bundle: true,
  minify: true,
  lineLimit: 500,
  target: ["chrome123", "firefox124", "safari17.5"],
  banner: { js: "/* The licences of the bundled packages are in /notices.txt. */" },
  metafile: true,
  write: false,
});

/** @param {string} dir */
function notice(dir) {
  const licence = readdirSync(dir).find((name) => /^licen[cs]e/i.test(name));
  if (licence === undefined) throw new Error(`${dir} has no licence file`);
  /** @type {unknown} */
  const manifest = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
  const { name, version, license } =
    /** @type {{name: string, version: string, license: string}} */ (manifest);
  if (license !== "MIT") throw new Error(`check that ${name} may be bundled: it is ${license}`);
  return `\n======== ${name} v${version} (${license})\n\n${readFileSync(join(dir, licence), "utf8")}`;
}

const packages = Object.keys(metafile.inputs).flatMap(
  (path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? [],
);
const notices = [...new Set(packages)].sort().map(notice);

/** @type {Map<string, Uint8Array>} */
const files = new Map(outputFiles.map(({ path, contents }) => [basename(path), contents]));
files.set(
  "notices.txt",
  Buffer.from(["The Studio is built with these packages.\n", ...notices].join("")),
);
for (const name of readdirSync("page/static")) files.set(name, readFileSync(`page/static/${name}`));

mkdirSync("dist", { recursive: true });
for (const [name, bytes] of files) {
  if (!process.argv.includes("--check")) {
    writeFileSync(`dist/${name}`, bytes);
  } else if (!readFileSync(`dist/${name}`).equals(bytes)) {
    console.error(`dist/${name} is stale: run \`npm run build\` and commit the result`);
    process.exitCode = 1;
  }
}
