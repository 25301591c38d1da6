// Bundles the browser code into the Python package, where the server finds it.
import { readdir, readFile, rm } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const shared = {
  absWorkingDir: here("."),
  outdir: here("../threadcrew_web/static"),
  bundle: true,
  minify: true,
  charset: "utf8",
  target: ["chrome123", "firefox128", "safari18"],
  logLevel: "warning",
  alias: { entities: "./src/text/entities.ts" },
};

/** A style sheet is imported as its minified text, for a shadow root to adopt. */
const stylesAsText = {
  name: "styles-as-text",
  setup(bundler) {
    bundler.onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { outputFiles } = await build({ ...shared, entryPoints: [path], write: false });
      return { contents: outputFiles[0].text, loader: "text" };
    });
  },
};

/** Prism's grammars expect a global, and Prism would take over the host page if it saw a window. */
const prismAsModules = {
  name: "prism-as-modules",
  setup(bundler) {
    bundler.onLoad({ filter: /prism-\w+\.js$/ }, async ({ path }) => {
      const wiring = path.endsWith("prism-core.js")
        ? "let window, global, module; export { Prism as default };"
        : 'import Prism from "./prism-core.js";';
      return { contents: `${wiring}\n${await readFile(path, "utf8")}` };
    });
  },
};

/** By language, the few texts that one file uses, so that it needs no whole translation. */
async function translationsFor(file) {
  const source = await readFile(here(file), "utf8");
  const translations = {};
  for (const name of (await readdir(here("src/words"))).filter((it) => it.endsWith(".json"))) {
    const texts = Object.entries(JSON.parse(await readFile(here(`src/words/${name}`), "utf8")));
    const used = texts.filter(([english]) => source.includes(`t("${english}")`));
    translations[name.replace(".json", "")] = Object.fromEntries(used);
  }
  return translations;
}

const parts = `${shared.outdir}/widget-parts`;
await rm(parts, { recursive: true, force: true });
const { metafile } = await build({
  ...shared,
  entryPoints: ["src/embed/app.tsx"],
  outdir: parts,
  entryNames: "[name]-[hash]",
  format: "esm",
  splitting: true,
  metafile: true,
  plugins: [stylesAsText, prismAsModules],
});

// The tag's script asks for the app and all that it imports at once, to save a round trip.
const [app, { imports }] = Object.entries(metafile.outputs).find(
  ([, { entryPoint }]) => entryPoint === "src/embed/app.tsx",
);
const needed = imports.filter(({ kind }) => kind === "import-statement").map(({ path }) => path);
await build({
  ...shared,
  entryPoints: { widget: "src/tag/element.ts" },
  format: "iife",
  charset: "ascii",
  define: {
    APP: JSON.stringify([app, ...needed].map((path) => path.split("static/").pop())),
    LABELS: JSON.stringify(await translationsFor("src/tag/frame.ts")),
  },
  plugins: [stylesAsText],
});

await build({
  ...shared,
  entryPoints: ["demo/demo.html", "demo/demo.css", "demo/icon.svg", "src/console/console.html"],
  entryNames: "[name]",
  loader: { ".html": "copy", ".svg": "copy" },
});

// The console is a bundle of its own, so nothing in it adds to what a site's visitors load.
const consoleParts = `${shared.outdir}/console-parts`;
await rm(consoleParts, { recursive: true, force: true });
await build({
  ...shared,
  entryPoints: ["src/console/main.tsx"],
  outdir: consoleParts,
  format: "esm",
  splitting: true,
  alias: { ...shared.alias, react: "preact/compat", "react-dom": "preact/compat" },
  define: { "process.env.NODE_ENV": '"production"' },
  plugins: [stylesAsText, prismAsModules],
});
