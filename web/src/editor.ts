// The editor, with the compiler's errors in place, and marks on the source of the step and of the selection.

import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentService, indentUnit } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, type Range, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { button, make, replace } from "../../src/page/dom.js";
import { drawProse } from "../../src/page/rows.js";
import { highlightingFor } from "./languages.ts";
import type { File, Problem } from "./protocol.ts";

const setMarks = StateEffect.define<DecorationSet>();
const marks = StateField.define({
  create: () => Decoration.none,
  update: (old, change) => change.effects.find((it) => it.is(setMarks))?.value ?? old.map(change.changes),
  provide: (field) => EditorView.decorations.from(field),
});

/** A line is indented as the code before it is, with one level more after `{`, and one less before `}`. */
const indentation = indentService.of((context, position) => {
  const line = context.lineAt(position, 1);
  const before = context.state.doc.sliceString(Math.max(0, line.from - 1000), line.from).trimEnd();
  const previous = before.slice(before.lastIndexOf("\n") + 1);
  const levels = Number(previous.endsWith("{")) - Number(line.text.trimStart().startsWith("}"));
  return Math.max(0, previous.search(/\S|$/) + levels * context.unit);
});

/** A line that wraps goes on under its own text. */
const indents = EditorView.decorations.compute(["doc"], ({ doc }) => {
  const ranges: Range<Decoration>[] = [];
  for (let number = 1; number <= doc.lines; number++) {
    const { text, from } = doc.line(number);
    const indent = text.search(/[^ ]/);
    if (indent > 0) ranges.push(Decoration.line({ attributes: { style: `--indent: ${indent}ch` } }).range(from));
  }
  return Decoration.set(ranges);
});

export interface Listeners {
  edited: () => void;
  clickedLine: (line: number) => void;
  /** The user has pressed Escape, to give the keys back to the stepper. */
  left: () => void;
}

export class Editor {
  name = "";
  tools = make("div", { class: "tools" });
  private title = make("h2", {});
  private problems = make("div", { class: "problems", role: "status", tabindex: -1 });
  private view = new EditorView();
  private marked = "";
  hasErrors = false;
  element = make(
    "section",
    { class: "editor", "aria-label": "The program", hidden: true },
    make("header", {}, this.title, make("span", { class: "hint aside" }, "Esc leaves"), this.tools),
    this.view.dom,
    this.problems,
  );

  constructor(private listeners: Listeners) {}

  get text() {
    return this.view.state.doc.toString();
  }

  /** It can be undone, as typing can. */
  replaceText(insert: string) {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert } });
  }

  focus() {
    this.view.focus();
  }

  load({ name, text }: File) {
    const leave = () => {
      this.listeners.left();
      return true;
    };
    const extensions = [
      lineNumbers(),
      history(),
      bracketMatching(),
      indentUnit.of("    "),
      indentation,
      indentOnInput(),
      keymap.of([{ key: "Escape", run: leave }, indentWithTab, ...defaultKeymap, ...historyKeymap]),
      highlightingFor(name),
      marks,
      indents,
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": `${name}. Press Escape to leave the editor.`, tabindex: "0" }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged) this.listeners.edited();
        if (!update.transactions.some((it) => it.isUserEvent("select"))) return;
        this.listeners.clickedLine(update.state.doc.lineAt(update.state.selection.main.head).number);
      }),
    ];
    this.view.setState(EditorState.create({ doc: text, extensions }));
    [this.name, this.marked] = [name, ""];
    replace(this.title, name);
  }

  showProblems(problems: Problem[], hasSteps: boolean) {
    const within = (offset: number) => Math.min(offset, this.view.state.doc.length);
    const placed = problems.flatMap(({ severity, message, place }) =>
      place ? [{ severity, message, from: within(place[1]), to: within(place[2]) }] : [],
    );
    this.view.dispatch(setDiagnostics(this.view.state, placed));
    const goTo = (offset: number) => {
      this.view.dispatch({ selection: { anchor: within(offset) }, scrollIntoView: true });
      this.focus();
    };
    this.hasErrors = problems.some((problem) => problem.severity === "error");
    replace(
      this.problems,
      problems.map(({ severity, message, place }) =>
        make(
          "p",
          { class: severity },
          make("strong", {}, severity === "error" ? "Error" : "Warning"),
          place && [" on ", button(`line ${place[0]}`, () => goTo(place[1]), { class: "step-link" })],
          ": ",
          drawProse([{ text: message }]),
        ),
      ),
      this.hasErrors &&
        hasSteps &&
        make("p", { class: "aside" }, "The steps are those of the last version that compiled."),
    );
  }

  /** While the text has errors, the steps are about other text, so nothing is marked. */
  mark(step: Step | null) {
    const [origin, selected] = step && !this.hasErrors ? [step.origin, step.selectedLine] : [];
    const { doc } = this.view.state;
    const key = JSON.stringify([origin, selected, doc.length]);
    if (key === this.marked) return;
    this.marked = key;
    const ranges: Range<Decoration>[] = [];
    if (selected && selected <= doc.lines)
      ranges.push(Decoration.line({ class: "selected-line" }).range(doc.line(selected).from));
    if (origin && origin.line <= doc.lines) {
      const line = doc.line(origin.line);
      const [from, to] = origin.columns.map((column) => line.from + [...line.text].slice(0, column).join("").length);
      ranges.push(Decoration.line({ class: "current-line" }).range(line.from));
      if (from < to) ranges.push(Decoration.mark({ class: "origin" }).range(from, to));
    }
    this.view.dispatch({ effects: setMarks.of(Decoration.set(ranges, true)) });
    if (ranges.length > 0 && !this.view.hasFocus) requestAnimationFrame(() => this.scrollTo(ranges[0].from));
  }

  /** Only the editor scrolls, and not the page around it. */
  private scrollTo(offset: number) {
    const { scrollDOM, state } = this.view;
    const { top, bottom } = this.view.lineBlockAt(Math.min(offset, state.doc.length));
    if (top < scrollDOM.scrollTop || bottom > scrollDOM.scrollTop + scrollDOM.clientHeight) {
      scrollDOM.scrollTop = top - scrollDOM.clientHeight / 3;
    }
  }
}
