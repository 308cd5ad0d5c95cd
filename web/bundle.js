// The second half of `web/build`: it bundles the scripts, and writes the site.

import { createHash } from "node:crypto";
import { cp, mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, extname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import * as esbuild from "esbuild";

const web = import.meta.dirname;
const { values: flags } = parseArgs({
  options: {
    serve: { type: "boolean" },
    lessons: { type: "string" },
    "without-clang": { type: "boolean" },
    out: { type: "string", default: join(web, "dist") },
  },
});
const out = resolve(flags.out);
/** @satisfies {esbuild.BuildOptions} */
const common = {
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  write: false,
  outdir: out,
  external: ["*/bundle.js"],
};

const lessons = flags.lessons ? await lessonsIn(flags.lessons) : {};
const compiled = await readFile(join(web, "generated/compiler_bg.wasm"));
if (flags.lessons) {
  const script = Buffer.from(await bundle("lessons.ts", {})).toString("base64");
  const { readLessons } = await import(`data:text/javascript;base64,${script}`);
  try {
    readLessons(compiled, lessons);
  } catch (error) {
    fail(String(error).replace(/^lessons/, flags.lessons));
  }
}
await clear(out);
const clang = flags["without-clang"] ? { folder: "clang/", megabytes: 0 } : await copyClang();
const module = await emit("compiler.wasm", compiled);
const worker = await emit(
  "worker.js",
  await bundle("worker.ts", {
    MODULE_ADDRESS: module,
    ADDED_LESSONS: lessons,
    CLANG_MEGABYTES: clang.megabytes,
    CLANG_ADDRESS: `./${clang.folder}bundle.js`,
  }),
);
const script = await emit("main.js", await bundle("main.ts", { WORKER_ADDRESS: worker }));
const style = await emit("site.css", await bundle("site.css", {}));
const page = await readFile(join(web, "src/index.html"), "utf8");
await writeFile(join(out, "index.html"), page.replace("{script}", script).replace("{style}", style));
const kept = { FILES: ["./", script, style, worker, module], CLANG_FOLDER: clang.folder };
await writeFile(join(out, "offline.js"), await bundle("offline.ts", kept));
await writeFile(join(out, "licences.txt"), await licences());
console.log(`The site is in ${out}`);

if (flags.serve) {
  const { port } = await (await esbuild.context({})).serve({ servedir: out, host: "127.0.0.1" });
  console.log(`Open http://127.0.0.1:${port}/ in a browser. Ctrl-C stops the server.`);
}

/**
 * Empties the folder of an earlier build. Any other folder must be empty already.
 * @param {string} folder
 */
async function clear(folder) {
  await mkdir(folder, { recursive: true });
  for (const name of await readdir(folder)) {
    if (/^((main|worker|site|compiler|clang)-[\w.-]+|index\.html|offline\.js|licences\.txt)$/.test(name)) continue;
    fail(`${folder} has ${name}, which is no part of the site; choose an empty folder`);
  }
  const names = await readdir(folder);
  if (names.includes("index.html") && !names.includes("offline.js"))
    fail(`${folder} has another site; choose an empty folder`);
  for (const name of names) await rm(join(folder, name), { recursive: true });
}

/** @type {(entry: string, constants: Record<string, unknown>) => Promise<Uint8Array>} */
async function bundle(entry, constants) {
  const define = Object.fromEntries(Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)]));
  return (await esbuild.build({ ...common, entryPoints: [join(web, "src", entry)], define })).outputFiles[0].contents;
}

/**
 * Writes a file with the hash of its contents in its name, so that no cache can mix two releases.
 * @type {(name: string, contents: Uint8Array) => Promise<string>}
 */
async function emit(name, contents) {
  const hash = createHash("sha256").update(contents).digest("hex").slice(0, 10);
  const hashed = `${basename(name, extname(name))}-${hash}${extname(name)}`;
  await writeFile(join(out, hashed), contents);
  return hashed;
}

async function copyClang() {
  const source = join(web, "node_modules/@yowasp/clang");
  const { version } = JSON.parse(await readFile(join(source, "package.json"), "utf8"));
  const folder = `clang-${version}/`;
  await cp(join(source, "gen"), join(out, folder), { recursive: true });
  let bytes = 0;
  for (const name of await readdir(join(out, folder)))
    bytes += gzipSync(await readFile(join(out, folder, name)), { level: 4 }).length;
  return { folder, megabytes: Math.round(bytes / 1e6) };
}

/** The licences of phistep, and of the npm packages that the site includes. */
async function licences() {
  const { packages } = JSON.parse(await readFile(join(web, "package-lock.json"), "utf8"));
  const texts = [`phistep\n\n${await readFile(join(web, "../LICENSE"), "utf8")}`];
  for (const [folder, { dev, license }] of Object.entries(packages)) {
    if (!folder || dev) continue;
    const text = await readFile(join(web, folder, "LICENSE"), "utf8").catch(() => `${license}\n`);
    texts.push(`${folder.replace("node_modules/", "")}\n\n${text}`);
  }
  return texts.join("\n\n");
}

/**
 * The files of a lecturer's lessons. They become public, so only each README.md is taken, with the files that it names.
 * @param {string} course
 */
async function lessonsIn(course) {
  /** @type {Record<string, string>} */
  const files = {};
  /** @param {string} folder */
  const add = async (folder) => {
    const entries = (await readdir(folder, { withFileTypes: true })).filter((entry) => entry.isFile());
    if (!entries.some(({ name }) => name === "README.md")) return;
    const text = await readFile(join(folder, "README.md"), "utf8");
    for (const { name } of entries) {
      const isNamed = name === "README.md" || text.includes(`"${name}"`) || text.includes(`'${name}'`);
      if (isNamed) files[`${basename(resolve(folder))}/${name}`] = await readFile(join(folder, name), "utf8");
    }
  };
  const entries = await readdir(course, { withFileTypes: true }).catch((error) =>
    fail(`cannot read ${course}: ${error.code}`),
  );
  for (const entry of entries) {
    if (entry.isDirectory() && !entry.name.startsWith(".")) await add(join(course, entry.name));
  }
  if (Object.keys(files).length === 0) await add(course);
  if (Object.keys(files).length === 0) fail(`${course} has no lesson: no folder in it has a README.md`);
  return files;
}

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}
