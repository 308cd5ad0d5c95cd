// The benchmarks of the site, for docs/performance.md: `node web/tests/measure.js`, after `web/build`.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { launch, newPage, project, sees, serve, site } from "./support.js";

const [browser, server] = [await launch(), await serve(site)];
const report = (what, times) => {
  times.sort((one, other) => one[0] - other[0]);
  const at = (part) => times[Math.floor(part * (times.length - 1))][0].toFixed(1);
  console.log(
    `${what}: median ${at(0.5)} ms, 99% ${at(0.99)} ms, worst ${at(1)} ms (${times.at(-1)[1]}), of ${times.length}`,
  );
};

const files = readdirSync(site).filter((name) => !name.startsWith("clang"));
const bytes = files.reduce((sum, name) => sum + gzipSync(readFileSync(join(site, name))).length, 0);
console.log(`download, gzipped: ${(bytes / 1e6).toFixed(2)} MB`);

/** In the page: the milliseconds from `act` until an element has changed and the page has been laid out. */
function timeChange(selector, act) {
  return new Promise((resolve) => {
    const start = performance.now();
    const observer = new MutationObserver(() => {
      observer.disconnect();
      document.body.getBoundingClientRect();
      resolve(performance.now() - start);
    });
    observer.observe(document.querySelector(selector), { childList: true, subtree: true });
    act();
  });
}

const openings = [];
for (let run = 0; run < 5; run++) {
  const page = await newPage(browser);
  await page.addInitScript(() => {
    new MutationObserver(() => {
      if (document.querySelector(".main .row")) window.firstStep ??= performance.now();
    }).observe(document, { childList: true, subtree: true });
  });
  await page.goto(server.address);
  await sees(page, ".position", "step");
  openings.push([await page.evaluate(() => window.firstStep), "a new profile"]);
  await page.context().close();
}
report("from opening the page to the first step", openings);

const [steps, seeks, edits] = [[], [], []];
const page = await newPage(browser);
await page.addInitScript(`window.timeChange = ${timeChange}`);
for (const name of readdirSync(join(project, "samples"))) {
  await page.goto(`${server.address}#sample=${name.replace(".rung", "")}`);
  await sees(page, ".editor h2", name);
  await sees(page, ".position", "step 1/");
  const [stepped, sought] = await page.evaluate(async () => {
    const [stepped, sought, slider] = [[], [], document.querySelector("input[type=range]")];
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const press = (key) => () => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    for (let place = 0; place < 20; place++) {
      // The places are spread over the recording, and are visited out of order.
      slider.value = 5 + Math.floor((((place * 7) % 20) / 20) * (slider.max - 6));
      sought.push(await timeChange(".position", () => slider.dispatchEvent(new Event("input"))));
      await frame();
      stepped.push(await timeChange(".position", press(place % 2 ? "ArrowLeft" : "ArrowRight")));
      await frame();
    }
    return [stepped, sought];
  });
  steps.push(...stepped.map((time) => [time, name]));
  seeks.push(...sought.map((time) => [time, name]));
  if (!name.endsWith(".rung")) continue;
  // A new function adds steps, so the position changes once the new recording is shown.
  await page.locator(".cm-content").press("Control+End");
  await page.waitForTimeout(300);
  const insert = () =>
    timeChange(".position", () => document.execCommand("insertText", false, "pub fn added() { print(1); }"));
  edits.push([await page.evaluate(insert), name]);
}
report("a step", steps);
report("a seek", seeks);
report("from an edit to the new recording", edits);
await browser.close();
server.stop();
