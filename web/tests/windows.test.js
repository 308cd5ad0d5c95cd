// The main uses of the site and of an exported page, on a phone, in a small window and on a projector.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  click,
  inaccessible,
  isAt,
  isInSight,
  newPage,
  phistep,
  project,
  scratch,
  sees,
  startSite,
  type,
  WINDOWS,
} from "./support.js";

const { browser, server } = await startSite();

const trace = phistep(["trace", "samples/widening.rung"]).trimEnd().split("\n");
const sentenceOf = (step) => trace[step - 1].replace(/^.*?: /, "").replaceAll("`", "");
const startOf = (pass) => 1 + trace.findIndex((line) => line.split(" ")[1] === `${pass}:`);
const exported = join(scratch, "widening.html");
phistep(["export", "samples/widening.rung", "-o", exported]);

async function stepsLikeTheTrace(page) {
  const last = trace.length;
  const moves = [
    ["ArrowRight", 106],
    ["ArrowLeft", 105],
    [" ", 106],
    ["g", 1],
    ["ArrowLeft", 1],
    ["]", startOf("mem2reg")],
    ["G", last],
  ];
  for (const [key, step] of moves) {
    await page.keyboard.press(key);
    await isAt(page, step);
    assert.ok((await page.locator(".sentence").textContent()).endsWith(sentenceOf(step)), `step ${step}`);
  }
  await click(page, "sccp");
  await isAt(page, startOf("sccp"));
  await click(page, "Next step");
  await click(page, "Next step");
  await click(page, "Previous step");
  // Space steps forward, whichever button was clicked last.
  await page.keyboard.press(" ");
  await isAt(page, startOf("sccp") + 2);
}

async function fitsAndCanBeRead(page) {
  assert.ok(await isInSight(page, ".main [aria-current]"), "the current row");
  assert.ok(await isInSight(page, ".beside .row"), "the worklist");
  const { overflow, font } = await page.evaluate(() => ({
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    font: parseFloat(getComputedStyle(document.querySelector(".main .row")).fontSize),
  }));
  assert.equal(overflow, 0);
  assert.ok(font >= (page.viewportSize().width > 1900 ? 19 : 14), `${font} px`);
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    assert.deepEqual(await inaccessible(page), []);
  }
}

for (const viewport of WINDOWS) {
  const check = (name, address, body) =>
    test(name, async () => {
      const page = await newPage(browser, viewport);
      await page.goto(address.startsWith("#") ? server.address + address : address);
      await sees(page, ".position", "step");
      await body(page);
      assert.deepEqual(page.faults, []);
      await page.context().close();
    });
  /** A phone shows either the editor or the steps. */
  const turnTo = (page, name) => viewport.width < 500 && click(page, name);

  describe(`at ${viewport.width} pixels`, () => {
    check("stepping", "#sample=widening&step=105", async (page) => {
      await fitsAndCanBeRead(page);
      await stepsLikeTheTrace(page);
    });

    check("editing shows errors in place, and keeps the pass", "#sample=worklists&pass=sccp", async (page) => {
      await turnTo(page, "Edit");
      await type(page, 'fn main() {\n    print("😀"); let total = 5;\n    print(totl);\n}');
      await sees(page, ".problems", "on line 3");
      assert.equal(await page.locator(".cm-lintRange-error").textContent(), "totl");
      assert.deepEqual(await inaccessible(page), []);
      await type(page, "fn main() {\n    let total = 20;\n    print(total + 22);\n}");
      await page.locator(".problems p").first().waitFor({ state: "detached" });
      await turnTo(page, "Steps");
      await sees(page, ".passes [aria-current]", "sccp");
      await click(page, "Run");
      await sees(page, ".result pre", "42");
    });

    check("a click on a value asks why, and its history leads to a step", "#sample=widening&step=105", async (page) => {
      await page.locator(".main [aria-current] .name").first().click();
      await sees(page, ".dialog h2", "Why %i is 0..=1");
      assert.deepEqual(await inaccessible(page), []);
      await page.locator(".dialog .row", { hasText: "Became 0 (step 96" }).click();
      await isAt(page, 96);
      await page.goto(`${server.address}#sample=bounds`);
      await isAt(page, 1);
      await click(page, "Report");
      await page.locator(".dialog").getByRole("button", { name: "Why" }).first().click();
      await page.locator("dialog:modal").nth(1).waitFor();
      assert.deepEqual(await inaccessible(page), []);
    });

    check(
      "a link holds the program, the settings, the step, the view and the selection",
      "#sample=widening",
      async (page) => {
        await click(page, "Settings");
        await page.locator(".dialog .row", { hasText: "worklist" }).first().getByRole("button").last().click();
        await sees(page, ".message", "Now:");
        await page.keyboard.press("Escape");
        await click(page, "sccp");
        for (let count = 0; count < 9; count++) await page.keyboard.press("n");
        await click(page, "Graph");
        await page.locator(".main g.row").nth(1).click();
        await sees(page, ".dialog h2", "Why");
        await page.keyboard.press("Escape");
        await page.locator(".dialog").waitFor({ state: "detached" });
        const shown = async (it) => it.locator(".position, .caption, .panes, .main .selected").allTextContents();
        const before = await shown(page);
        await click(page, "Share");
        const link = await page.getByLabel("Link", { exact: true }).inputValue();
        assert.match(link, /set=worklist/);
        const other = await newPage(browser, viewport);
        await other.goto(link);
        await sees(other, ".position", "step");
        assert.deepEqual(await shown(other), before);
        await other.context().close();
      },
    );

    check(
      "a lesson keeps its page, the answers and the edited program over a reload",
      "#lesson=control-flow",
      async (page) => {
        for (const position of ["2/", "3/", "4/", "5/"]) {
          await click(page, "Next");
          await sees(page, ".lesson header", position);
        }
        for (const [answer, verdict] of [
          ["entry", "Not right."],
          ["if.end", "Right."],
        ]) {
          await page.getByLabel("Your answer").fill(answer);
          await page.keyboard.press("Enter");
          await sees(page, ".task", new RegExp(`^${verdict}`));
        }
        assert.deepEqual(await inaccessible(page), []);
        await page.goto(`${server.address}#lesson=control-flow&page=Task: compute it once`);
        await sees(page, ".task", "multiplications left");
        await type(page, `${readFileSync(join(project, "lessons/01-control-flow/solution.rung"), "utf8")}// mine`);
        await sees(page, ".task", "Done: every goal holds.");
        await page.reload();
        await sees(page, ".task", "Done: every goal holds.");
        await sees(page, ".cm-content", "// mine");
        await click(page, "Lessons");
        await sees(page, ".library button", /Basic blocks and dominance 2 of 4 tasks/);
        assert.deepEqual(await inaccessible(page), []);
      },
    );

    check("an exported page", `${pathToFileURL(exported)}#105`, async (page) => {
      await fitsAndCanBeRead(page);
      await stepsLikeTheTrace(page);
    });
  });
}
