// What an exported page does besides stepping, which windows.test.js covers.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { click, inaccessible, isAt, isInSight, launch, newPage, phistep, scratch, sees } from "./support.js";

const browser = await launch();
after(() => browser.close());

function check(name, words, fragment, body) {
  test(name, async () => {
    const [file, page] = [join(scratch, "page.html"), await newPage(browser, { width: 1366, height: 768 })];
    phistep(["export", ...words, "-o", file]);
    await page.goto(pathToFileURL(file) + fragment);
    await sees(page, ".position", "step");
    await body(page);
    assert.deepEqual(page.faults, []);
    await page.context().close();
  });
}

const numbers = (...words) =>
  phistep(["trace", ...words])
    .trimEnd()
    .split("\n")
    .map((line) => parseInt(line, 10));

check(
  "a value can be asked about, and the steps of its history are links",
  ["samples/widening.rung"],
  "#105",
  async (page) => {
    await page.locator(".beside .step-link").first().click();
    await isAt(page, 96);
    await page.locator(".main [aria-current] .name").first().click();
    await sees(page, ".dialog", "%i is 0..=2");
    assert.deepEqual(await inaccessible(page), []);
    await page.locator(".dialog .row", { hasText: "(sccp, step 105)" }).click();
    await isAt(page, 105);
  },
);

check("another function can be shown", ["samples/calls.rung", "--pass", "sccp"], "", async (page) => {
  await click(page, "Functions");
  const name = await page.locator(".dialog .row").nth(1).textContent();
  await page.locator(".dialog .row").nth(1).click();
  await sees(page, ".main h2", `${name}, as at step`);
});

check("the view and the selection are in the link", ["samples/widening.rung"], "#105", async (page) => {
  await click(page, "Graph");
  assert.match(await page.locator(".main svg").getAttribute("aria-label"), /entry → for.test/);
  await page.locator(".main g.row").nth(1).click();
  await page.waitForURL(/#105&view=graph&select=/);
  await page.reload();
  await sees(page, ".main g.selected", "for.test");
});

check("highlights are those of the trace, and the last one stays", ["samples/budget.rung"], "#99999", async (page) => {
  await sees(
    page,
    ".message",
    `Step 99999 is not on this page. This is step ${numbers("samples/budget.rung").length}.`,
  );
  await click(page, "Assembly");
  assert.equal(await page.locator(".sheet pre").textContent(), phistep(["emit", "asm", "samples/budget.rung"]));
  await click(page, "Close");
  await click(page, "First step");
  const highlights = numbers("samples/budget.rung", "--highlights");
  for (const step of [...highlights, highlights.at(-1)]) {
    await click(page, "Next highlight");
    await isAt(page, step);
  }
  await sees(page, ".message", "There is no later highlight.");
});

check("the report explains its remarks", ["samples/bounds.rung"], "", async (page) => {
  await click(page, "Report");
  await sees(page, ".dialog", "PRIMES[n & 7]");
  await page.locator(".dialog .row:has(.missed)").first().getByRole("button", { name: "Why" }).click();
  await sees(page, "dialog:modal:last-of-type", "confirmed by compiling");
});

check(
  "the sets of an analysis are a table",
  ["samples/dataflow.bril", "--analysis", "liveness"],
  "#9",
  async (page) => {
    assert.deepEqual(await page.locator("thead th").allTextContents(), ["IN", "OUT"]);
    assert.deepEqual(await inaccessible(page), []);
  },
);

check("new machine code is in sight", ["samples/spills.rung", "--pass", "codegen"], "", async (page) => {
  for (let count = 0; count < 25; count++) await page.keyboard.press("l");
  assert.ok(await isInSight(page, ".beside .is-added"));
});

const RUN = ["samples/recursion.rung", "--run", "--stage", "asm", "--input", "2"];
check("a run is stepped like its trace, to its output", RUN, "", async (page) => {
  await sees(page, ".stepper", "frame of @main");
  await page.keyboard.press("G");
  await isAt(page, numbers(...RUN).filter(Number.isInteger).length);
  await sees(
    page,
    '.stepper section:has(h2:text("Input and output"))',
    phistep(["run", "samples/recursion.rung"], { input: "2" }).trim(),
  );
  assert.deepEqual(await inaccessible(page), []);
});

const MARKUP = "</script><script>document.write('!')</script><!--名";
writeFileSync(join(scratch, "markup.rung"), `fn main() { print("${MARKUP}"); }`);
check("a program's text stays text", [join(scratch, "markup.rung"), "--background", "dark"], "", async (page) => {
  await sees(page, ".left", MARKUP);
  assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");
});

check(
  "--keys chooses the view and the selection",
  ["samples/widening.rung", "--at", "105", "--keys", "jv"],
  "",
  async (page) => {
    await sees(page, "[aria-pressed=true]", "Graph");
    await click(page, "Code");
    await sees(page, ".main .selected", "%more = icmp");
  },
);
