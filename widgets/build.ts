/** Bundle each of src/entries into the Python package, with the licences of what it holds. */

import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { build, type BuildOptions } from "esbuild";

const outdir = "irlens_widgets/static";
const options = { outdir, format: "esm", target: "es2023", metafile: true } satisfies BuildOptions;

const { metafile } = await build({
  ...options,
  entryPoints: ["src/entries/*"],
  bundle: true,
  minify: true,
});
for (const [file, { inputs }] of Object.entries(metafile.outputs)) {
  const folders = Object.keys(inputs).map((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path));
  for (const folder of new Set(folders.flatMap((found) => found?.[0] ?? []))) {
    const name = folder.split("node_modules/").at(-1);
    appendFileSync(file, `/* ${name}\n${readFileSync(`${folder}/LICENSE`, "utf8")}*/\n`);
  }
}

// The values of the explorer's trait `view`.
const views = await build({ ...options, entryPoints: ["src/views/index.ts"], write: false });
const [{ exports }] = Object.values(views.metafile.outputs);
writeFileSync(`${outdir}/views.json`, JSON.stringify(exports));
