// Serves a folder on this machine, and opens it in Chromium.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join, resolve } from "node:path";
import { after } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";

export const project = resolve(import.meta.dirname, "../..");
export const site = join(project, "web/dist");
export const WINDOWS = [
  { width: 390, height: 844 },
  { width: 960, height: 540 },
  { width: 1920, height: 1080 },
];

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm" };
const binary = process.env.PHISTEP ?? resolve(project, process.env.CARGO_TARGET_DIR ?? "target", "debug/phistep");

export const phistep = (words, options) =>
  execFileSync(binary, words, { cwd: project, encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe", ...options });

export const scratch = mkdtempSync(join(tmpdir(), "phistep-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/** The folder is served under a path, as GitHub Pages serves a project. */
export async function serve(folder) {
  const requested = [];
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://localhost").pathname.replace("/course/", "") || "index.html";
    requested.push(path);
    try {
      const contents = await readFile(join(folder, path));
      response.writeHead(200, { "content-type": TYPES[extname(path)] ?? "application/octet-stream" }).end(contents);
    } catch {
      response.writeHead(404).end();
    }
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const stop = () => server.close().closeAllConnections();
  return { address: `http://127.0.0.1:${server.address().port}/course/`, requested, stop };
}

export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A browser and the site's server, which are stopped after the file's tests. */
export async function startSite() {
  const [browser, server] = [await launch(), await serve(site)];
  after(async () => {
    await browser.close();
    server.stop();
  });
  return { browser, server };
}

/** A page in a fresh profile. `page.faults` has each uncaught error, and each request to another host. */
export async function newPage(browser, viewport = WINDOWS[2], options = {}) {
  const isPhone = viewport.width < 500;
  const context = await browser.newContext({ viewport, hasTouch: isPhone, isMobile: isPhone, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(Number(process.env.PATIENCE ?? 30_000));
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.message));
  context.on(
    "request",
    (request) => /^https?:\/\/(?!127\.0\.0\.1)/.test(request.url()) && page.faults.push(request.url()),
  );
  return page;
}

/** What axe finds that is serious or critical. */
export async function inaccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run());
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  return serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}

export const sees = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

export const click = (page, name) => page.getByRole("button", { name, exact: true }).last().click();

export const isAt = (page, step) => sees(page, ".position", `step ${step}/`);

export async function type(page, text) {
  await page.locator(".cm-content").click();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(text);
}

/** Whether the first element for a selector is in the window, and nothing covers it or cuts it off. */
export const isInSight = (page, selector) =>
  page.evaluate((selector) => {
    const element = document.querySelector(selector);
    const { left, top, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(left + width / 2, top + height / 2));
  }, selector);
