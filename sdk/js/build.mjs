// Builds a rule: node build.mjs ENTRY OUTPUT. It bundles the rule and what it
// imports with the runtime, and merges that script and glue.wat into QuickJS.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** @param {string} specifier */
const locate = (specifier) => fileURLToPath(import.meta.resolve(specifier));

/**
 * Returns a script that evaluates to the function to call for each delivery.
 * @param {string} entry
 */
async function bundle(entry) {
  const [runtime, rule] = [locate("./runtime.ts"), resolve(entry)].map((path) => JSON.stringify(path));
  const { outputFiles } = await build({
    stdin: { contents: `import { serve } from ${runtime}; globalThis.__run = serve(() => require(${rule}));`, resolveDir: "." },
    bundle: true,
    format: "iife",
    target: "es2024",
    sourcemap: "external",
    outfile: "bundle",
    write: false,
    logLevel: "warning",
  }).catch(() => process.exit(1)); // esbuild has said why.
  const [map, code] = outputFiles.map((file) => file.text);
  return `${code}function __origins() { return ${JSON.stringify(origins(code, map).join("\n"))}.split("\\n"); }\n__run`;
}

/**
 * For each line of the bundle, the "file:line" it came from, or "" for the SDK's own.
 * @param {string} code
 * @param {string} map
 */
function origins(code, map) {
  const sourceMap = new SourceMap(JSON.parse(map));
  return code.split("\n").map((text, line) => {
    const { originalSource, originalLine, generatedLine } = sourceMap.findEntry(line, text.length);
    const own = generatedLine === line && originalSource !== "<stdin>" && !resolve(originalSource).startsWith(import.meta.dirname);
    return own ? `${originalSource}:${originalLine + 1}` : "";
  });
}

/**
 * @param {string} script
 * @param {string} output
 */
function link(script, output) {
  const bytes = Buffer.from(script);
  const folder = mkdtempSync(join(tmpdir(), "hookcell-"));
  const glue = join(folder, "glue.wat");
  const features = ["bulk-memory", "bulk-memory-opt", "call-indirect-overlong", "extended-const", "multimemory", "multivalue",
    "mutable-globals", "nontrapping-float-to-int", "reference-types", "sign-ext", "simd", "tail-call"];
  try {
    writeFileSync(glue, readFileSync(locate("./glue.wat"), "utf8")
      .replaceAll("{{size}}", String(bytes.length))
      .replace("{{script}}", bytes.toString("hex").replace(/../g, "\\$&")));
    execFileSync(process.execPath, [
      locate("binaryen/bin/wasm-merge"), glue, "env", locate("quickjs-wasi/quickjs.wasm"), "quickjs",
      "--rename-export-conflicts", "--output", output, ...features.map((name) => `--enable-${name}`),
    ], { stdio: "inherit" });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const [entry, output] = process.argv.slice(2);
link(await bundle(entry), output);
