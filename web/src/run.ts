// Runs the program on an input, at a stage of the user's choice.

import { button, make, openSheet, replace } from "../../src/page/dom.js";
import type { Ran } from "./protocol.ts";
import type { Workbench } from "./workbench.ts";

const STAGES = {
  lowered: "as written",
  ssa: "in SSA form",
  sccp: "after SCCP",
  opt: "optimized",
  asm: "as x86-64 assembly",
};

/** The input is remembered for as long as the same file is open. */
let last: { name: string; input: string } | undefined;

export function showRun(workbench: Workbench) {
  const { editor, shown } = workbench;
  const name = shown?.place.lesson ? `${shown.place.lesson} ${shown.place.page}` : editor.name;
  const isBril = /\.(bril|json)$/i.test(name);
  const input = make("textarea", { rows: 3, spellcheck: "false" });
  const options = Object.entries(STAGES).map(([value, label]) =>
    make("option", { value, selected: value === "opt" }, label),
  );
  const stage = make("select", {}, options);
  const result = make("div", { class: "result", role: "status" });
  const run = async (typed?: string) => {
    workbench.compileNow();
    replace(result);
    const ran = await workbench.attempt(workbench.compiler.ask("run", { stage: stage.value, input: typed }));
    if (!ran) return;
    if (typed === undefined) input.value ||= ran.input;
    else last = { name, input: typed };
    const isStale = workbench.shown?.isEditable && editor.hasErrors;
    replace(result, isStale && make("p", { class: "bad" }, "This is the last version that compiled."), drawResult(ran));
  };
  const stepThrough = () => {
    sheet.close();
    document.body.classList.remove("shows-editor");
    workbench.send({ run: { stage: stage.value, input: input.value } });
    workbench.screen?.focus();
  };
  const sheet = openSheet(
    "Run the program",
    make(
      "label",
      { class: "stacked" },
      isBril ? "Input: the arguments of main" : "Input, which the program reads",
      input,
    ),
    make(
      "div",
      { class: "offers" },
      button("Run", () => run(input.value), { class: "primary" }),
      button("Step through", stepThrough),
      make("label", {}, "the program ", stage),
    ),
    result,
    make(
      "p",
      { class: "aside" },
      "To put the input in the program, and so in its link, write a comment such as ",
      make("code", {}, isBril ? "# ARGS: 5" : "// stdin: 5"),
      ".",
    ),
  );
  sheet.classList.add("narrow");
  input.value = last?.name === name ? last.input : "";
  input.focus();
  run(last?.name === name ? last.input : undefined);
}

function drawResult({ output, errors, outcome }: Ran): Child {
  const printed = (label: string, text: string) => [
    make("h3", {}, label),
    make("pre", { tabindex: 0, role: "group", "aria-label": label }, text),
  ];
  return [
    output ? printed("Output", output) : make("p", {}, "It printed nothing."),
    errors && printed("Standard error", errors),
    "Ok" in outcome
      ? make(
          "p",
          { class: "aside" },
          `Exit status ${outcome.Ok[0]}. Instructions executed: ${outcome.Ok[1].toLocaleString("en")}.`,
        )
      : printed("It was stopped", outcome.Err),
  ];
}
