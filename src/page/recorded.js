// Unpacks what an exported page has stored, and makes panes of it.

import { textOf } from "./rows.js";

const packed = atob(document.getElementById("data")?.textContent ?? "");
const bytes = new Uint8Array(packed.length).map((_, position) => packed.charCodeAt(position));
/** @type {Contents} */
export const contents = await new Response(
  new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
).json();

export const steps = contents.steps.map(([number, isNotable, sentence, origin, panes, graph, subject, func]) => {
  const [pass, , isIdle] = contents.passes.findLast(([, first]) => first <= number) ?? contents.passes[0];
  return { number, isNotable, sentence, origin, panes, graph, subject, func, pass, isIdle };
});
const stepNumbers = new Set(steps.map((step) => step.number));

/** How many lines of the source are drawn on each side of the one that matters. */
const SOURCE_REACH = 200;
/** A value's history lists no more steps than this. */
const MAX_HISTORY = 100;

/**
 * A link to a step that the page lacks is dropped.
 * @type {(number: number) => StoredRow}
 */
export function storedRow(number) {
  const [row, subject] = contents.tables.rows[number];
  const step = stepNumbers.has(row.step ?? 0) ? row.step : undefined;
  return { ...row, step, subject, line: subject === null ? null : contents.lines[subject] };
}

/** @type {(number: number) => StoredPane} */
export function storedPane(number) {
  const [rest, shape, stretches] = contents.tables.panes[number];
  const rows = stretches.flatMap((stretch) => contents.tables.stretches[stretch]).map(storedRow);
  return { ...rest, shape: contents.tables.shapes[shape], rows };
}

/** @type {(title: string, rows: StoredRow[]) => StoredPane} */
const paneOf = (title, rows) => ({ title, rows, shape: { kind: "listing" }, omitted: [0, 0] });

/** @type {(text: string, role?: string) => Row} */
const proseRow = (text, role) => ({ text: [{ text }], role, hangingIndent: 0 });

/** @type {(line: number) => StoredRow} */
function sourceRow(line) {
  const number = String(line).padStart(String(contents.source.length).length);
  return { text: [{ text: `${number} `, role: "aside" }, { text: contents.source[line - 1] }], line };
}

/** @type {(centre: number) => number[]} */
function linesAround(centre) {
  const [first, last] = [Math.max(1, centre - SOURCE_REACH), Math.min(contents.source.length, centre + SOURCE_REACH)];
  return Array.from({ length: last - first + 1 }, (_, position) => first + position);
}

/** @type {(current: number | undefined, centre: number | undefined) => StoredPane} */
export function sourcePane(current, centre) {
  const lines = linesAround(centre ?? 1);
  const rows = lines.map((line) => ({ ...sourceRow(line), isCurrent: line === current }));
  const omitted = /** @type {[number, number]} */ ([lines[0] - 1, contents.source.length - lines[lines.length - 1]]);
  return { ...paneOf(contents.title, rows), omitted, anchor: centre && centre - 1 };
}

/** @type {(origin: SourceRange | null) => Span[]} */
export function sourceLine(origin) {
  if (!origin) return [{ text: contents.title, role: "aside" }];
  const [characters, [start, end]] = [[...contents.source[origin.line - 1]], origin.columns];
  return [
    { text: `${origin.line} │ `, role: "aside" },
    { text: characters.slice(0, start).join("").trimStart() },
    { text: characters.slice(start, end).join(""), role: "origin" },
    { text: characters.slice(end).join("") },
  ];
}

/**
 * A function as the page last had it, at or before a step.
 * @type {(func: number, here: number) => StoredPane}
 */
export function functionPane(func, here) {
  const own = contents.listings.filter((listing) => listing[1] === func);
  const atStart = own.findLast(([number]) => number <= steps[here].number) ?? own[0];
  const step = steps.findLast((it) => it.func === func && it.number >= atStart[0] && it.number <= steps[here].number);
  const pane = storedPane(step?.panes[0] ?? atStart[2]);
  const rows = pane.rows.map((row) => ({ ...row, isCurrent: false }));
  return { ...pane, rows, title: `${pane.title}, as at step ${step?.number ?? atStart[0]}` };
}

export const listedFunctions = contents.functions.filter(([func]) => contents.listings.some((it) => it[1] === func));

export const functionsPane = () =>
  paneOf(
    "Functions",
    listedFunctions.map(([, text], item) => ({ text: [{ text }], item })),
  );

/** @param {number} chosen the position of a remark */
export function reportPane(chosen) {
  const lines = linesAround(contents.remarks[chosen]?.line ?? 1);
  const remarks = contents.remarks.map(({ line, text, step, isMissed }, item) => {
    const row = proseRow(`${isMissed ? "!" : "▸"} ${text}`, isMissed ? "missed" : "fact");
    return { ...row, line, item, step: stepNumbers.has(step) ? step : undefined };
  });
  const near = remarks.filter(({ line }) => line >= lines[0] && line <= lines[lines.length - 1]);
  return paneOf(
    contents.tally,
    lines.flatMap((line) => [sourceRow(line), ...near.filter((it) => it.line === line)]),
  );
}

/** @param {number} position of a remark */
export function remarkAnswerPane(position) {
  const { answer, text } = contents.remarks[position];
  if (answer !== null) return storedPane(answer);
  return paneOf("Why", [proseRow(text, "fact"), proseRow("This page does not have an explanation of this remark.")]);
}

/**
 * Why, if the page has the answer, and then the steps that changed or decided something about the subject.
 * @param {number} subject
 */
export function subjectPane(subject) {
  const answer = contents.answers.find((it) => it[0] === subject);
  const pane = answer ? storedPane(answer[1]) : paneOf("History", []);
  const own = steps.filter((step) => step.subject === subject && step.isNotable).slice(0, MAX_HISTORY);
  const first = pane.rows.filter((row) => row.item !== undefined).length;
  const history = own.map(({ number, pass, sentence }, position) => {
    const text = textOf(sentence.flatMap((row) => storedRow(row).text));
    return { ...proseRow(`${text} (${pass}, step ${number})`), step: number, item: first + position };
  });
  const when = answer ? [proseRow("When the solver has finished:", "aside")] : [];
  const heading = proseRow(own.length > 0 ? "The steps about it:" : "No step on this page changes it.", "aside");
  return { ...pane, rows: [...when, ...pane.rows, heading, ...history] };
}

/** @type {(typed: string, first: number | undefined) => StoredPane} */
export function glossaryPane(typed, first) {
  // At first it lists only the terms that this page's sentences use.
  const used = new Set([first ?? [], Object.values(contents.terms).sort((one, other) => one - other)].flat());
  const found = contents.glossary.filter(([term]) => term.toLowerCase().includes(typed.toLowerCase()));
  const entries = typed ? found : [...used].map((number) => contents.glossary[number]);
  const rows = entries.map(([term, definition]) => ({
    ...proseRow(""),
    text: [{ text: term, role: "heading" }, { text: `: ${definition}` }],
  }));
  return { ...paneOf("Glossary", rows), top: 0 };
}
