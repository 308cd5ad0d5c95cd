// Draws a view, and turns keys and clicks into actions. The site and an exported page both use it.

import { DialogBox, Field } from "./dialogs.js";
import { button, make, redraw, redrawEach } from "./dom.js";
import { LessonBox } from "./lesson.js";
import { PaneBox } from "./panes.js";
import { drawCode, drawParagraph, inWords } from "./rows.js";
import { Toolbar } from "./toolbar.js";

/** @type {Record<Main, string>} */
const VIEW_NAMES = {
  code: "Code",
  ir: "IR",
  graph: "Graph",
  dominators: "Dominators",
  calls: "Calls",
  source: "Source",
  lineCounts: "Line counts",
  instructionCounts: "Instruction counts",
};
const NAMED_KEYS = /^(Arrow(Left|Right|Up|Down)|Page(Up|Down)|Home|End|Enter|Backspace|Escape)$/;

export class Screen {
  sentence = make("div", { class: "sentence", "aria-live": "polite", "aria-atomic": "true" });
  sourceLine = make("div", { class: "source-line" });
  caption = make("div", { class: "caption" }, this.sentence, this.sourceLine);
  prompt = new Field();
  mainColumn = make("div", { class: "column main" });
  sideColumn = make("div", { class: "column beside" });
  panes = make("div", { class: "panes" }, this.mainColumn, this.sideColumn);
  message = make("div", { class: "message", role: "status" });
  /** Tells a screen reader which row the keys have moved to. */
  spoken = make("div", { class: "only-spoken", "aria-live": "polite" });
  /** @type {PaneBox[]} */
  boxes = [];
  /** @type {DialogBox[]} */
  dialogs = [];
  /** @type {View | undefined} */
  view;

  /**
   * @param {CommandButton[]} commands those that this page can carry out
   * @param {Send} send
   * @param {{ canLookFurther: boolean }} source whether the rows that a pane omits can be asked for
   */
  constructor(commands, send, { canLookFurther }) {
    this.send = send;
    this.canLookFurther = canLookFurther;
    this.toolbar = new Toolbar(commands, send);
    this.lesson = new LessonBox(send);
    this.prompt.element.append(
      button("Go", () => send(...this.prompt.submit("Enter")), { class: "primary" }),
      button("Cancel", () => send({ press: "Escape" })),
    );
    this.stepper = make(
      "section",
      { class: "stepper", "aria-label": "The steps", tabindex: -1 },
      this.toolbar.passes,
      this.toolbar.element,
      this.prompt.element,
      this.caption,
      this.panes,
      this.message,
      this.spoken,
    );
    addEventListener("keydown", (event) => this.pressKey(event));
    addEventListener("click", ({ target }) => target instanceof Element && this.followLink(target));
    // A button that has been clicked does not take the focus, or Space and Enter would depend on the last click.
    for (const part of [this.stepper, this.lesson.element]) {
      part.addEventListener("mousedown", (event) => {
        if (!(event.target instanceof Element && event.target.closest("button"))) return;
        event.preventDefault();
        if (document.activeElement !== this.lesson.answer.input) this.focus();
      });
    }
    this.toolbar.slider.addEventListener("pointerup", () => this.focus());
  }

  focus() {
    this.stepper.focus({ preventScroll: true });
  }

  /** @param {View} view */
  draw(view) {
    const focused = document.activeElement;
    const { step, lesson } = view;
    this.view = view;
    const pointedAt = step?.panes.findIndex((pane) => typeof pane.top === "number") ?? -1;
    this.boxes[pointedAt]?.noteScroll();

    this.lesson.draw(view);
    this.stepper.hidden = !step;
    this.stepper.classList.toggle("has-lesson", lesson !== null);
    if (step) this.drawStep(step, lesson?.sentence === "hidden");
    this.sideColumn.hidden = view.dialogs.some((dialog) => dialog.placement === "side");
    this.drawDialogs(view.dialogs);
    if (this.prompt.draw(view.prompt?.label)) this.prompt.input.focus();
    redraw(this.message, view.message, () => view.message);
    const inFocus = view.dialogs.at(-1)?.pane ?? step?.panes[step.focused];
    const chosen = inFocus?.chosen ?? (view.dialogs.length > 0 ? inFocus?.anchor : undefined);
    const row = typeof chosen === "number" && inFocus?.rows[chosen - inFocus.omitted[0]];
    redraw(this.spoken, row, () => row && inWords(row));

    // Everything is drawn before anything is measured, so that the browser lays the page out only once.
    for (const box of [...this.boxes, this.lesson.source, ...this.dialogs.map((dialog) => dialog.box)]) box.scroll();
    if (focused && !focused.checkVisibility() && [focused, document.body].includes(document.activeElement ?? focused))
      this.focus();
  }

  /** @type {(step: Step, hidesSentence: boolean) => void} */
  drawStep(step, hidesSentence) {
    this.toolbar.draw(step);
    const sentence = hidesSentence ? [] : step.sentence;
    this.caption.hidden = hidesSentence;
    redraw(this.sentence, sentence, () => sentence.map(drawParagraph));
    const drop = () => this.send({ do: "close" });
    redraw(this.sourceLine, [step.sourceLine, step.selectedLine], () => [
      step.selectedLine !== null &&
        button("Selected ✕", drop, { "aria-label": "Selected. Drop the selection", class: "selection" }),
      drawCode(step.sourceLine),
    ]);

    for (const box of this.boxes.splice(step.panes.length)) box.element.remove();
    const inMainColumn = step.arrangement === "twoRuns" ? 2 : 1;
    for (const [number, pane] of step.panes.entries()) {
      this.boxes[number] ??= this.newBox(number);
      const [box, column] = [this.boxes[number], number < inMainColumn ? this.mainColumn : this.sideColumn];
      const earlier = this.boxes[number - 1]?.element;
      if (box.element.parentElement !== column)
        column.insertBefore(box.element, earlier?.parentElement === column ? earlier.nextSibling : column.firstChild);
      // A side pane's share of the height changes only in large steps, so that it stays still while a list grows.
      const lines = pane.rows.length * (pane.shape.kind === "table" ? 3 : 1);
      box.element.style.flexGrow = number > 0 && inMainColumn === 1 && lines > 12 ? "2.5" : "";
      box.draw(pane);
    }
    const widths = step.panes.slice(1).map((pane) => pane.width ?? "narrow");
    const widest = ["half", "medium", "narrow"].find((width) => widths.some((it) => it === width)) ?? "alone";
    this.panes.className = `panes ${step.arrangement === "twoRuns" ? "half two-runs" : widest}`;

    const { tools } = this.boxes[0];
    redrawEach(tools, step.views, (view) => button(VIEW_NAMES[view], () => this.send({ show: view })));
    for (const [position, tab] of [...tools.children].entries())
      tab.ariaPressed = String(step.views[position] === step.main);
  }

  /** @param {number} pane */
  newBox(pane) {
    const box = new PaneBox(this.canLookFurther ? (top) => this.send({ point: { pane, top, row: null } }) : undefined);
    box.body.addEventListener("click", ({ target }) => {
      if (!(target instanceof Element) || target.closest("button") || !getSelection()?.isCollapsed) return;
      const [row, { answer }] = [box.positionOf(target), this.lesson];
      // While a question is open, a click on a block of the graph types its name.
      const name = target.closest("g.row")?.querySelector("text")?.textContent;
      if (name && !answer.element.hidden) answer.input.value = `${answer.input.value} ${name}`.trim();
      if (row !== null)
        this.send({ point: { pane, top: row, row } }, { ask: target.closest(".name")?.textContent ?? null });
    });
    // Tab moves the focus as it does on any page, and the arrow keys then act on the pane that has it.
    box.body.addEventListener("keyup", ({ key }) => {
      if (key === "Tab") this.send({ point: { pane, top: box.pane?.anchor ?? 0, row: null } });
    });
    return box;
  }

  /** @param {Dialog[]} dialogs */
  drawDialogs(dialogs) {
    const kept = this.dialogs.findIndex(
      (box, number) => !dialogs[number] || box.kind !== DialogBox.kindOf(dialogs[number]),
    );
    for (const box of kept < 0 ? [] : this.dialogs.splice(kept).reverse()) box.close();
    for (const [number, dialog] of dialogs.entries()) {
      const isNew = !this.dialogs[number];
      this.dialogs[number] ??= new DialogBox(dialog, this.send);
      this.dialogs[number].draw(dialog);
      if (isNew) this.dialogs[number].open(this.panes);
    }
  }

  /** @param {Element} clicked */
  followLink(clicked) {
    const [step, term] = ["data-step", "data-term"].map((name) => clicked.closest(`[${name}]`)?.getAttribute(name));
    if (step) this.send({ goTo: Number(step) });
    if (term) this.send({ define: term });
  }

  /** @param {KeyboardEvent} event */
  pressKey(event) {
    const { key } = event;
    const target = event.target instanceof HTMLElement ? event.target : document.body;
    const isCharacter = [...key].length === 1;
    const isShortcut = event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"));
    if (isShortcut || event.isComposing || !this.view?.step || !(isCharacter || NAMED_KEYS.test(key))) return;
    // What has the focus keeps the keys that it has a use for.
    if (target.closest(".sheet, .editor, select")) return;
    if (target.matches("button, a") && (key === "Enter" || key === " ")) return;
    if (target === this.lesson.text && /^(Arrow|Page)(Up|Down)$/.test(key)) return;

    const dialog = this.dialogs.at(-1);
    const field = [this.prompt, this.lesson.answer].find((it) => !it.element.hidden && !dialog?.isModal);
    const input = dialog?.field.isConnected ? dialog.field : field?.input;
    const asksForAnswer = key === "?" && input === this.lesson.answer.input && !input.value;
    if (input && !asksForAnswer && (isCharacter || key === "Backspace")) return input.focus();
    if (target === input && input.value && /^(Arrow(Left|Right)|Home|End)$/.test(key)) return;
    // A page is left by other means, so `q` does nothing.
    if (key === "q" && !dialog) return;
    event.preventDefault();
    this.send(...(field && key === "Enter" ? field.submit(key) : [{ press: key }]));
  }
}
