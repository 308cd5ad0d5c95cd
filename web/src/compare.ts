// Asks for the result of the user's own pass, to step through what it changed.

import { button, make, openSheet } from "../../src/page/dom.js";
import { choose } from "./files.ts";
import type { Workbench } from "./workbench.ts";

/** The result stays in the box, so that it can be corrected. */
const text = make("textarea", { rows: 12, spellcheck: "false" });

export function showComparison(workbench: Workbench) {
  const isBril = /\.(bril|json)$/i.test(workbench.editor.name);
  const input = make("input", { type: "text", spellcheck: "false" });
  const problem = make("pre", { class: "bad", role: "alert" });
  const compare = async () => {
    try {
      await workbench.compare(text.value, input.value);
      sheet.close();
      workbench.screen?.focus();
    } catch (error) {
      problem.textContent = error instanceof Error ? error.message : String(error);
    }
  };
  const open = () =>
    choose(".bril,.json,.ll", async (chosen) => {
      const file = await workbench.attempt(chosen);
      if (!file) return;
      text.value = file.text;
      await compare();
    });
  const sheet = openSheet(
    "Step through your own pass",
    make(
      "label",
      { class: "stacked" },
      `What your pass made of this program, in ${isBril ? "Bril's text or JSON" : "LLVM IR"}`,
      text,
    ),
    make("label", { class: "stacked" }, "An input for both versions, if you want a certain one", input),
    make("div", { class: "offers" }, button("Compare", compare, { class: "primary" }), button("Open a file…", open)),
    problem,
    make(
      "p",
      { class: "aside" },
      "The result is not part of the link. An edit of the program leads back to phistep's own passes.",
    ),
  );
  sheet.classList.add("narrow");
  text.focus();
}
