// Bundles the browser code into the Python package, where the server finds it.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const shared = {
  absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
  outdir: "../threadcrew_web/static",
  bundle: true,
  minify: true,
  target: ["chrome123", "firefox128", "safari17.5"],
  logLevel: "warning",
};

const styles = await build({ ...shared, entryPoints: ["src/styles/widget.css"], write: false });

await build({
  ...shared,
  entryPoints: { widget: "src/embed.tsx" },
  format: "iife",
  define: { STYLES: JSON.stringify(styles.outputFiles[0].text) },
});

// Prism's grammars expect a global, and Prism would take over the host page if it saw a window.
await build({
  ...shared,
  entryPoints: { "widget-highlight": "src/highlight/tokenize.ts" },
  format: "esm",
  inject: ["src/highlight/prism.js"],
  define: { window: "undefined", global: "undefined" },
});

await build({
  ...shared,
  entryPoints: ["demo/demo.html", "demo/demo.css", "demo/icon.svg"],
  loader: { ".html": "copy", ".svg": "copy" },
});
