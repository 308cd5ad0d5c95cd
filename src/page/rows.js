// Turns rows and their spans into HTML. A role becomes a class, and `page.css` gives it a colour.

import { classes, make } from "./dom.js";

/** @type {Record<Mark, [symbol: string, role: string, spoken: string]>} */
const MARKS = {
  added: ["+", "good", "added"],
  changed: ["~", "current", "changed"],
  removed: ["−", "bad", "removed"],
  breakpoint: ["●", "bad", "breakpoint"],
  queued: ["•", "current", "on the worklist"],
  barStart: ["┌", "current", "start of a range"],
  bar: ["│", "current", "in the range"],
  barEnd: ["└", "current", "end of the range"],
};

/** @type {(spans: Span[]) => string} */
export const textOf = (spans) => spans.map((span) => span.text).join("");

/** @type {(row: Row) => string} */
export const inWords = (row) =>
  [row.mark && MARKS[row.mark][2], textOf(row.text), ...(row.cells ?? []).map(textOf), row.note?.text].join(" ").trim();

/**
 * In code, a label is bold. Each name is an element of its own, so that a click can tell which was meant.
 * @type {(spans: Span[]) => Child}
 */
export function drawCode(spans) {
  return spans.map(({ text, role }) => {
    if (!role && /^\S+:$/.test(text)) return make("span", { class: "label" }, text);
    const parts = text.split(/([%@][\w.$]+)/);
    const drawn = parts.map((part, position) => (position % 2 ? make("span", { class: "name" }, part) : part));
    return role ? make("span", { class: role }, drawn) : drawn;
  });
}

/**
 * In prose, code stands between backticks, and a term of the glossary is a button.
 * @type {(spans: Span[]) => Child}
 */
export function drawProse(spans) {
  return spans.map(({ text, role }) => {
    if (role === "code") return make("code", {}, text);
    if (role === "glossaryLink") return make("button", { type: "button", class: "term-link", "data-term": text }, text);
    const parts = text.split(/`([^`]*)`|(?<!\S)(--[\w=-]+|[%@][\w.]*\w)/);
    const drawn = parts.map((part, position) => (position % 3 ? part && make("code", {}, part) : part));
    return role ? make("span", { class: role }, drawn) : drawn;
  });
}

/** @type {(row: Row) => HTMLElement} */
export function drawParagraph(row) {
  const isCode = row.hangingIndent && row.text.every((span) => span.role === "code" || !span.text.trim());
  const kind = isCode ? "code-line" : row.hangingIndent && "list-item";
  return make("p", { class: classes(kind, row.role) }, drawProse(row.text));
}

/** @type {(row: Row) => import("./dom.js").Attributes} */
export const stateOf = (row) => ({
  class: classes("row", row.isSelected && "selected", row.isRelated && "related", row.mark && `is-${row.mark}`),
  "aria-current": row.isCurrent && "step",
  "data-item": row.item,
});

/**
 * `controls` are the buttons of an item in a dialog.
 * @type {(row: Row, controls?: Child) => HTMLElement}
 */
export function drawRow(row, controls) {
  const [symbol, markRole, spoken] = row.mark ? MARKS[row.mark] : [];
  const isProse = row.hangingIndent !== undefined;
  const isLink = row.step !== undefined && row.item === undefined;
  const note = row.note?.text;
  // A row that wraps goes on under its own text, after any line number.
  const indent = /^\s*(\d+ +)?/.exec(textOf(row.text))?.[0].length ?? 0;
  return make(
    "div",
    stateOf(row),
    make(
      "span",
      { class: classes("mark", markRole), role: spoken && "img", "aria-label": spoken, title: spoken },
      symbol,
    ),
    make(
      "span",
      { class: classes(isProse ? "prose" : "text", row.role), style: indent > 2 && `--indent: ${indent}ch` },
      (isProse ? drawProse : drawCode)(row.text),
    ),
    row.cells?.map((cell) => make("span", { class: "cell" }, drawProse(cell))),
    note && isLink && make("button", { type: "button", class: "note step-link", "data-step": row.step }, note),
    note && !isLink && make("span", { class: classes("note", row.note?.role) }, note),
    controls,
  );
}
