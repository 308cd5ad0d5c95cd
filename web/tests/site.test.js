// What the site does at any size of window: its results, its limits, and what it keeps.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import {
  click,
  inaccessible,
  isAt,
  newPage,
  phistep,
  project,
  scratch,
  sees,
  serve,
  site,
  startSite,
  type,
} from "./support.js";

const { browser, server } = await startSite();

function check(name, fragment, body) {
  test(name, async () => {
    const page = await newPage(browser);
    await page.goto(server.address + fragment);
    await body(page);
    assert.deepEqual(page.faults, []);
    await page.context().close();
  });
}

const linkTo = (name, text) => `#v=1&name=${encodeURIComponent(name)}&text=${deflateSync(text).toString("base64url")}`;

async function open(page, fragment, name) {
  await page.goto(server.address + fragment);
  await sees(page, ".editor h2", name);
}

async function saved(page, sheet, item) {
  await click(page, sheet);
  const [download] = await Promise.all([page.waitForEvent("download"), click(page, item)]);
  return readFileSync(await download.path(), "utf8");
}

async function choose(page, sheet, item, name, buffer) {
  if (sheet) await click(page, sheet);
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), click(page, item)]);
  await chooser.setFiles({ name, mimeType: "text/plain", buffer });
}

const samples = readdirSync(join(project, "samples")).filter((name) => /\.(rung|ll|bril)$/.test(name));

check("every sample has the native trace and assembly, at both levels", "", async (page) => {
  assert.ok(samples.length > 30);
  for (const [setting, flags] of [
    ["", []],
    ["&set=opt-level:2&set=allocator:colouring", ["-O2", "--allocator", "colouring"]],
  ]) {
    for (const name of samples) {
      await open(page, `#sample=${name.replace(".rung", "")}${setting}`, name);
      const native = (...words) => phistep([...words, name, ...flags], { cwd: join(project, "samples") });
      assert.equal(await saved(page, "File", "The steps, as text"), native("trace"), name);
      assert.equal(await saved(page, "File", "The assembly"), native("emit", "asm"), name);
      // Chromium drops downloads beyond ten in a second.
      await page.waitForTimeout(200);
    }
  }
});

check("every page of every lesson opens", "", async (page) => {
  const folders = readdirSync(join(project, "lessons")).filter((name) => /^\d|^tour/.test(name));
  for (const folder of folders) {
    await page.goto("about:blank");
    await page.goto(`${server.address}#lesson=${folder.replace(/^\d+-/, "")}`);
    const position = page.locator(".lesson header span");
    const count = Number((await position.textContent()).split("/")[1]);
    for (let number = 2; number <= count; number++) {
      await page.locator(".stepper").press("PageDown");
      await sees(page, ".lesson header span", `${number}/${count}`);
      if (await page.getByText("This page is about").count()) await page.locator(".stepper").press("PageDown");
      if (await page.locator(".dialog").count()) await page.keyboard.press("Escape");
    }
    assert.equal(await page.locator(".notice").textContent(), "", folder);
  }
});

check(
  "a run is stepped in IR and in assembly, and its link leads back to the step",
  "#sample=recursion",
  async (page) => {
    const native = (stage, step) =>
      phistep(["trace", "samples/recursion.rung", "--run", "--stage", stage, "--input", "2"])
        .split("\n")
        [step - 1].replace(/^\d+ run: /, "")
        .replaceAll("`", "");
    const shows = async (stage, step) => {
      await sees(page, ".position", `run ${step}/`);
      assert.equal((await page.locator(".sentence").textContent()).replaceAll("`", ""), native(stage, step));
    };
    await isAt(page, 1);
    await click(page, "Run");
    await page.getByLabel("Input, which").fill("2");
    await page.locator(".sheet select").selectOption("ssa");
    await click(page, "Step through");
    await shows("ssa", 1);
    await click(page, "Next call");
    await shows("ssa", 4);
    await sees(page, ".beside", "@power(2, 3)");
    assert.deepEqual(await inaccessible(page), []);

    await click(page, "asm");
    await sees(page, ".beside", "return address");
    for (const key of ["ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"]) await page.keyboard.press(key);
    await shows("asm", 3);
    assert.deepEqual(await inaccessible(page), []);
    await page.waitForURL(/run=asm%3A3/);
    await page.reload();
    await shows("asm", 3);
    await click(page, "Line counts");
    await sees(page, ".sentence", "the whole run executes");
    await click(page, "Back to the compiler");
    await isAt(page, 1);
  },
);

check("the result of the user's own pass is stepped to its wrong change", "#sample=numbering", async (page) => {
  await isAt(page, 1);
  await click(page, "File");
  await click(page, "The result of your own pass…");
  await page.getByLabel("What your pass made").fill("@main {");
  await click(page, "Compare");
  await sees(page, ".sheet [role=alert]", "the result:1");
  await page
    .getByLabel("What your pass made")
    .fill(
      phistep(["samples", "numbering"]).replace("add a b;\n  print", "id sum;\n  print").replace("id eight", "id two"),
    );
  await click(page, "Compare");
  await sees(page, ".sentence", "The result behaves differently");
  await click(page, "Next highlight");
  await sees(page, ".sentence", "The first wrong value is at");
  assert.deepEqual(await inaccessible(page), []);
  await type(page, "@main { x: int = const 1; print x; }");
  await sees(page, ".passes [aria-current]", "lower");
});

check("a small interference graph is drawn, with its colours", "#sample=figure&pass=registers", async (page) => {
  await sees(page, ".passes [aria-current]", "registers");
  for (let count = 0; count < 17; count++) await page.keyboard.press("l");
  await page.locator(".interference rect.coloured").first().waitFor();
  assert.equal(await page.locator(".interference .edge").count(), 6);
  assert.deepEqual(await inaccessible(page), []);
});

check("C is compiled by a clang that is fetched on first use", "", async (page) => {
  await sees(page, ".position", "step");
  assert.ok(!server.requested.some((path) => path.startsWith("clang")));
  page.setDefaultTimeout(120_000);
  await open(page, "#sample=clamp.c", "clamp.c");
  await click(page, "Run");
  await page.getByLabel("Input").fill("az");
  await click(page, "Run");
  assert.equal(
    await page.locator(".result pre").textContent(),
    phistep(["run", "samples/clamp.c", "--portable"], { input: "az" }),
  );
  await click(page, "Close");
  await type(page, "int main(void) {\n  return missing;\n}");
  await sees(page, ".problems", "on line 2: use of undeclared identifier");
  // A length of 2^32 + 1 must not be taken for 1, as a cast to a 32-bit `usize` would take it.
  await type(
    page,
    "#include <string.h>\nchar a[4];\nvolatile long n = 4294967297;\nint main(void) { memset(a, 1, n); return a[0]; }",
  );
  await click(page, "Run");
  await sees(page, ".result pre", "wild memory access");
});

test("a site without clang, and with a lecturer's lesson", async () => {
  const [course, out] = [join(scratch, "course"), join(scratch, "site")];
  cpSync(join(project, "lessons/01-control-flow"), join(course, "week-1"), { recursive: true });
  const text = readFileSync(join(course, "week-1/README.md"), "utf8");
  writeFileSync(
    join(course, "week-1/README.md"),
    text.replace("# Basic blocks", "# Our blocks").replace('"01-blocks"', '"ours"'),
  );
  writeFileSync(join(course, "week-1/marks.csv"), "private marks");
  const bundle = (...flags) =>
    execFileSync("node", [join(project, "web/bundle.js"), "--without-clang", ...flags], { stdio: "pipe" });
  bundle("--lessons", course, "--out", out);
  assert.ok(readdirSync(out).every((name) => !readFileSync(join(out, name)).includes("private marks")));
  assert.throws(() => bundle("--out", course), /which is no part of the site/);
  writeFileSync(join(course, "week-1/README.md"), text.replace("sign.rung", "missing.rung"));
  assert.throws(() => bundle("--lessons", course, "--out", out), /week-1\/README.md:1: cannot read .*missing.rung/);

  const [other, page] = [await serve(out), await newPage(browser)];
  await page.goto(`${other.address}#sample=clamp.c`);
  await sees(page, ".problems", "built without clang");
  await click(page, "Lessons");
  await click(page, "Open: Our blocks and dominance");
  await sees(page, ".lesson h2", "Our blocks");
  await page.context().close();
  other.stop();
});

test("it works offline once it has been loaded", async () => {
  const [own, page] = [await serve(site), await newPage(browser)];
  await page.goto(own.address);
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  own.stop();
  await page.goto("about:blank");
  await page.goto(`${own.address}#sample=widening&step=105`);
  await isAt(page, 105);
  await page.context().close();
});

/** Written by the first release of the site. It must open in every later one. */
const VERSION_1 =
  "#v=1&pass=sccp&step=30&view=graph&select=main%3A2&set=worklist%3Atextbook&name=old.rung&text=eJxLy1PITczM09BUqOZSAIK0_CKFTIXMPAUDPT1jhWqFgqLMvBINpcMrlTStFWq5arkAXFIOCA";

check("a link in version 1 opens", VERSION_1, async (page) => {
  await sees(page, ".cm-content", 'print("é");');
  await sees(page, ".passes [aria-current]", "sccp");
  await sees(page, "[aria-pressed=true]", "Graph");
  await sees(page, ".main .selected", "for.test");
  await click(page, "Settings (1 changed)");
  await sees(page, ".dialog .row", /worklist\s*textbook/);
});

check("a link that cannot be opened says why", "#v=2&sample=widening", async (page) => {
  await sees(page, ".notice", "version 2 of the format");
  const bad = [
    [linkTo("a.rung", "fn main() { print(1); }").slice(0, -9), ".notice", "cut short"],
    [linkTo("a.rung", " ".repeat(5 << 20)), ".notice", "too large"],
    ["#lesson=none", ".notice", "no lesson named none"],
    ["#sample=none", ".notice", "no sample named none"],
    [linkTo("a.txt", ""), ".problems", "cannot tell the language"],
    ["#sample=widening&set=colour:red", ".problems", "unknown setting, which is ignored: colour"],
    [
      "#sample=widening&pass=sccp&step=999999&select=main:999&line=999&view=x&function=y",
      ".passes [aria-current]",
      "sccp",
    ],
  ];
  for (const [fragment, selector, expected] of bad) {
    await page.goto(server.address + fragment);
    await sees(page, selector, expected);
  }
});

const MARKUP = "<img src=x onerror=document.title=1></script><b>";
check(
  "nothing in a link becomes markup",
  linkTo(`${MARKUP}.rung`, `fn main() { print("${MARKUP}"); } // ${MARKUP}`),
  async (page) => {
    await sees(page, ".editor h2", MARKUP);
    await click(page, "Source");
    await sees(page, ".main", MARKUP);
    await click(page, "Run");
    await sees(page, ".result pre", MARKUP);
    assert.equal(await page.locator("body :is(img, b, script)").count(), 0);
  },
);

check("deep nesting compiles up to the limit, and is refused beyond it", "", async (page) => {
  const programs = {
    blocks: [(n) => `fn main() { let x = read(); ${"if x > 0 { ".repeat(n)} print(x); ${"}".repeat(n)} }`, 100],
    parentheses: [(n) => `fn main() { print(${"(".repeat(n)}read()${" + 1)".repeat(n)}); }`, 95],
    sum: [(n) => `fn main() { let x = read(); print(x${" + x".repeat(n)}); }`, 250],
    prefixes: [(n) => `fn main() { print(${"!".repeat(n)}(read() > 0)); }`, 500],
    references: [(n) => `fn f(x: ${"&".repeat(n)}int) {} fn main() {}`, 0],
  };
  for (const [name, [program, limit]] of Object.entries(programs)) {
    await open(page, linkTo(`${name}.rung`, program(20_000)), name);
    await sees(page, ".problems .error, .notice", /deep|too little stack/);
    if (limit === 0) continue;
    assert.equal(await page.locator(".notice").textContent(), "", name);
    await open(page, linkTo(`fits-${name}.rung`, program(limit)), `fits-${name}`);
    await sees(page, ".stepper:visible .position", "step 1/");
  }
});

check(
  "long work can be cancelled, and the text and the step stay",
  `${linkTo("a.rung", "fn main() { while true {} }")}&step=3`,
  async (page) => {
    await isAt(page, 3);
    await click(page, "Run");
    await sees(page, ".work", "million instructions");
    await click(page, "Cancel");
    await sees(page, ".notice", "Cancelled.");
    await click(page, "Close");
    await page.keyboard.press("l");
    await isAt(page, 4);
    await sees(page, ".cm-content", "while true");
  },
);

check("a worker that dies is replaced", "#sample=worklists&step=30", async (page) => {
  await isAt(page, 30);
  await page.locator(".cm-line", { hasText: "print(6 * 7);" }).click();
  await sees(page, ".selected-line", "print");
  await page.workers()[0].evaluate(() => {
    self.onmessage = () => self.postMessage({ fault: "The worker has died." });
  });
  await page.keyboard.insertText(" print(7);");
  await sees(page, ".notice", "The worker has died. Your text is still in the editor");
  await sees(page, ".problems", "has not been compiled");
  await page.keyboard.type(" ");
  await click(page, "Run");
  await sees(page, ".result pre", /^42\s7/);
});

check("a file opens as people save it, and Back returns to the text before", "", async (page) => {
  await type(page, "fn main() { not finished");
  const text = "// é\nfn main() {\n\tprint(1);\n}\n";
  await choose(
    page,
    "File",
    "A file on this device…",
    "Mine 1.RUNG",
    Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`),
  );
  await isAt(page, 1);
  assert.equal(await saved(page, "File", "The program"), text);
  await choose(page, "File", "A file on this device…", "old.rung", Buffer.from(text, "latin1"));
  await sees(page, ".notice", "old.rung is not UTF-8 text");
  await page.goBack();
  await sees(page, ".cm-content", "not finished");
});

check("an edited program is offered again, as one draft", "", async (page) => {
  await click(page, "Write a program");
  await sees(page, ".editor h2", "program.rung");
  await isAt(page, 1);
  await page.keyboard.press("Control+a");
  await page.keyboard.type("fn main() {\nprint(1);\n}");
  await sees(page, ".beside", /print\s*└ 1/);
  await page.keyboard.type("// mine");
  await page.goto("about:blank");
  await page.goto(server.address);
  await click(page, "Go on with program.rung");
  await sees(page, ".cm-content", "// mine");
  assert.deepEqual(await page.locator(".cm-line").allTextContents(), ["fn main() {", "    print(1);", "}// mine"]);
  await click(page, "File");
  assert.equal(await page.locator(".library button").count(), 1);
});

check(
  "a task is not called done while its program has an error",
  "#lesson=control-flow&page=Dominance",
  async (page) => {
    await page.locator("g.row", { hasText: "if.end" }).click();
    await click(page, "Answer");
    await sees(page, ".task", "Right.");
    await page.goto(`${server.address}#lesson=control-flow&page=Task: compute it once`);
    await type(page, "fn main() {");
    await sees(page, ".task", "once it compiles");
    await page.reload();
    await sees(page, ".task", "once it compiles");
    await click(page, "Start again");
    await sees(page, ".task", "the output is still right");
  },
);

check("progress moves between the browser and the terminal", "#lesson=lattice", async (page) => {
  await sees(page, ".lesson h2", "");
  await choose(page, "Lessons", "Load progress…", "marks.json", Buffer.from("[]"));
  await sees(page, ".notice", "marks.json cannot be read as progress");
  await choose(
    page,
    undefined,
    "Load progress…",
    "progress.json",
    readFileSync(join(project, "tests/released/finished-a803975/phistep/progress.json")),
  );
  await sees(page, ".library .good", "done");
  const listed = await page.locator(".library button span:last-child").allTextContents();
  await click(page, "Close");
  mkdirSync(join(scratch, "phistep"));
  writeFileSync(join(scratch, "phistep/progress.json"), await saved(page, "Lessons", "Save progress"));
  const lines = phistep(["learn", "--list"], { env: { ...process.env, XDG_DATA_HOME: scratch } }).split("\n");
  assert.deepEqual(
    lines.flatMap((line) => line.match(/(done|not started|\d+ of \d+ tasks)$/)?.[1] ?? []),
    listed,
  );
});

check("the source, the IR and the assembly mark each other", "#sample=widening&pass=sccp", async (page) => {
  await page.locator(".cm-line", { hasText: "print(sum)" }).click();
  await sees(page, ".main .related", "@rung.print_int");
  await click(page, "Last step");
  await sees(page, ".main .related", /call\s+rung/);
  await click(page, "sccp");
  await page.locator(".main .row", { hasText: "%sum.next = add" }).click();
  await sees(page, ".selected-line", "sum += j");
});

check(
  "the keys alone reach a breakpoint, a search, the glossary and the quiz",
  "#sample=widening&step=105",
  async (page) => {
    await isAt(page, 105);
    await page.keyboard.type("bg");
    await isAt(page, 1);
    await page.keyboard.type("c");
    await sees(page, ".main .is-breakpoint, .main [aria-current]", "%i = phi");
    await page.keyboard.press(":");
    await page.getByLabel("Go to step").pressSequentially("12\n");
    await isAt(page, 12);
    await page.keyboard.press("d");
    await page.getByRole("searchbox").pressSequentially("widen");
    await sees(page, ".dialog .row:first-child", /^widen/);
    assert.deepEqual(await inaccessible(page), []);
    await page.keyboard.press("Escape");
    await page.getByRole("button", { name: "Quiz" }).press("Enter");
    await sees(page, ".lesson h2", "Quiz");
    await page.keyboard.press("Enter");
    await page.getByLabel("Your answer").press("?");
    await sees(page, ".lesson header", "0 of 1 right");
  },
);
