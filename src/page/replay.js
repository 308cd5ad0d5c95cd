// Steps through the views that are stored in an exported page. It takes the actions that the compiler takes on the site.

import { button, make, openSheet } from "./dom.js";
import { PaneBox } from "./panes.js";
import {
  contents,
  functionPane,
  functionsPane,
  glossaryPane,
  listedFunctions,
  remarkAnswerPane,
  reportPane,
  sourceLine,
  sourcePane,
  steps,
  storedPane,
  storedRow,
  subjectPane,
} from "./recorded.js";
import { Screen } from "./screen.js";

/** @typedef {{ kind: "report" | "answer" | "functions" | "glossary", chosen: number, pane: () => StoredPane, typed?: string }} Overlay */

const FOR_COMPILER = contents.isRun ? [] : ["change", "highlight", "pass", "report", "why", "chooseFunction"];
const OFFERED = ["step", "end", "select", "view", "glossary", "close", ...FOR_COMPILER];
const commands = contents.buttons.filter(({ command }) =>
  OFFERED.includes(typeof command === "string" ? command : Object.keys(command)[0]),
);
/** @type {Main[]} */
const views = [contents.views[0], "graph", "source"];
if (steps.every((step) => step.graph === null)) views.splice(1, 1);
const highlights = new Set(contents.remarks.filter((remark) => remark.isHighlight).map((remark) => remark.step));

let here = 0;
let main = contents.views[1];
/** @type {{ subject?: number | null, line?: number | null }} */
let selection = {};
/**
 * What the reader is looking at within one step.
 * @type {{ func?: number, pane?: number, row?: number, top?: number, message?: string }}
 */
let browsing = {};
/** @type {Overlay[]} */
let overlays = [];

/** @type {(position: number) => boolean} */
const opensPass = (position) =>
  position === 0 || (steps[position].pass !== steps[position - 1].pass && !steps[position].isIdle);
const passStarts = steps.filter((_, position) => opensPass(position));

/** @param {number} position */
function go(position) {
  here = Math.max(0, Math.min(steps.length - 1, position));
  browsing = {};
  overlays = [];
}

/** @type {(direction: Direction, what: string, isWanted: (position: number) => unknown) => void} */
function seek(direction, what, isWanted) {
  const change = direction === "forward" ? 1 : -1;
  let position = here + change;
  while (steps[position] && !isWanted(position)) position += change;
  if (steps[position]) go(position);
  else browsing.message = `There is no ${change > 0 ? "later" : "earlier"} ${what}.`;
}

/** @type {(pane: StoredPane) => StoredPane} */
function withSelection(pane) {
  const rows = pane.rows.map((row) => ({
    ...row,
    isSelected: typeof row.subject === "number" && row.subject === selection.subject,
    isRelated: typeof row.line === "number" && row.line === selection.line,
  }));
  return { ...pane, rows };
}

const source = () => withSelection(sourcePane(steps[here].origin?.line, selection.line ?? steps[here].origin?.line));

function currentPanes() {
  const step = steps[here];
  const panes = step.panes.map(storedPane);
  if (main === "source") panes[0] = source();
  else if (browsing.func !== undefined) panes[0] = functionPane(browsing.func, here);
  else if (main === "graph" && step.graph !== null) panes[0] = storedPane(step.graph);
  const looked = { chosen: browsing.row, top: browsing.top };
  return panes.map((pane, number) => ({ ...withSelection(pane), ...(number === (browsing.pane ?? 0) && looked) }));
}

/** @param {number} position */
function selectRow(position) {
  const { rows, omitted } = currentPanes()[browsing.pane ?? 0];
  const index = Math.max(0, Math.min(rows.length - 1, position - omitted[0]));
  browsing.row = index + omitted[0];
  selection = { subject: rows[index]?.subject, line: rows[index]?.line };
}

function openReport() {
  const isNear = (/** @type {Remark} */ it) =>
    selection.line ? it.line >= selection.line : it.step === steps[here].number;
  /** @type {Overlay} */
  const report = {
    kind: "report",
    chosen: Math.max(0, contents.remarks.findIndex(isNear)),
    pane: () => reportPane(report.chosen),
  };
  overlays = [report];
}

function askWhy() {
  const remark = contents.remarks.findIndex((it) => it.step === steps[here].number);
  const subject = selection.subject ?? (selection.line || remark >= 0 ? null : steps[here].subject);
  if (typeof subject === "number") overlays = [{ kind: "answer", chosen: 0, pane: () => subjectPane(subject) }];
  else if (selection.line) openReport();
  else if (remark >= 0) overlays = [{ kind: "answer", chosen: 0, pane: () => remarkAnswerPane(remark) }];
  else browsing.message = "Select a line first.";
}

/** @param {number} [first] */
function openGlossary(first) {
  /** @type {Overlay} */
  const glossary = { kind: "glossary", chosen: 0, typed: "", pane: () => glossaryPane(glossary.typed ?? "", first) };
  overlays = [glossary];
}

/** @param {Command} command */
function obey(command) {
  overlays = [];
  if (command === "view") act({ show: views[(views.indexOf(main) + 1) % views.length] });
  else if (command === "report") openReport();
  else if (command === "why") askWhy();
  else if (command === "chooseFunction") overlays = [{ kind: "functions", chosen: 0, pane: functionsPane }];
  else if (command === "glossary") openGlossary();
  else if (typeof command === "string") [selection, browsing] = [{}, {}];
  else if ("step" in command) seek(command.step, "step", () => true);
  else if ("change" in command) seek(command.change, "change", (position) => steps[position].isNotable);
  else if ("highlight" in command)
    seek(command.highlight, "highlight", (position) => highlights.has(steps[position].number));
  else if ("pass" in command) seek(command.pass, "pass", opensPass);
  else if ("end" in command) go(command.end === "forward" ? steps.length : 0);
  else if ("select" in command) {
    browsing.top = undefined;
    selectRow((browsing.row ?? currentPanes()[browsing.pane ?? 0].anchor ?? 0) + command.select);
  }
}

/** @type {(overlay: Overlay, key: string, command: Command | undefined) => void} */
function pressInOverlay(overlay, key, command) {
  const items = overlay.pane().rows.filter((row) => row.item !== undefined);
  if (typeof command === "object" && "select" in command) {
    const count = overlay.kind === "report" ? contents.remarks.length : items.length;
    overlay.chosen = Math.max(0, Math.min(count - 1, overlay.chosen + command.select));
  } else if (key === "Enter" && overlay.kind === "functions") {
    browsing = { func: listedFunctions[overlay.chosen]?.[0] };
    [overlays, main] = [[], views[0]];
  } else if (key === "Enter") {
    const step = items.find((row) => row.item === overlay.chosen)?.step;
    if (step) act({ goTo: step });
  } else if (command === "why" && overlay.kind === "report" && items.length > 0) {
    overlays.push({ kind: "answer", chosen: 0, pane: () => remarkAnswerPane(overlay.chosen) });
  } else if (overlays.length === 1 && overlay.kind === "answer" && command && key !== "Escape") {
    obey(command);
  } else {
    overlays.pop();
  }
}

/** @param {Action} action */
function act(action) {
  const overlay = overlays.at(-1);
  if (action === "tick") return;
  if ("press" in action) {
    const command = commands.find(({ keys }) => keys.includes(action.press))?.command;
    if (overlay) pressInOverlay(overlay, action.press, command);
    else if (command) obey(command);
  } else if ("do" in action) {
    obey(action.do);
  } else if ("goTo" in action) {
    const isLater = action.goTo > steps[here].number && action.goTo <= steps[steps.length - 1].number;
    go(
      isLater
        ? steps.findIndex((it) => it.number >= action.goTo)
        : steps.findLastIndex((it) => it.number <= action.goTo),
    );
  } else if ("show" in action) {
    [main, browsing] = [action.show, {}];
  } else if ("point" in action) {
    browsing = { func: browsing.func, pane: action.point.pane, top: action.point.top };
    if (action.point.row !== null) selectRow(action.point.row);
  } else if ("ask" in action) {
    const defines = (/** @type {Row} */ row) => row.text[0]?.text.trimStart().startsWith(`${action.ask} `);
    const named = currentPanes()[0].rows.find(defines);
    if (named) selection = { subject: named.subject, line: named.line };
    if (typeof selection.subject === "number") askWhy();
  } else if ("define" in action) {
    openGlossary(contents.terms[action.define]);
  } else if ("choose" in action && overlay) {
    overlay.chosen = action.choose;
  } else if ("type" in action && overlay) {
    overlay.typed = action.type;
  }
}

/** @type {(overlay: Overlay, depth: number) => Dialog} */
function dialogOf({ kind, chosen, pane, typed }, depth) {
  const { rows: stored, ...rest } = pane();
  const rows = stored.map((row) => ({
    ...row,
    role: row.item !== undefined && kind === "answer" ? undefined : row.role,
    isCurrent: row.item === chosen,
  }));
  const why = kind === "report" ? [{ keys: ["w"], label: "why" }] : [];
  const atTop = kind === "glossary" || (kind === "answer" && chosen === 0);
  return {
    pane: { ...rest, rows, top: atTop ? 0 : null, anchor: rows.findIndex((row) => row.isCurrent) },
    placement:
      kind === "report" ? "everywhere" : kind === "answer" && depth === 0 ? "side" : { centre: { columns: 100 } },
    itemOffers: [...why, { keys: ["Enter"], label: "open" }],
    offers: [{ keys: ["Escape"], label: "close" }],
    filter: typed ?? null,
  };
}

function draw() {
  const { number, pass, origin, sentence } = steps[here];
  const decided = contents.remarks.filter((remark) => remark.step === number && remark.isHighlight);
  const starts = passStarts.some((it) => it.pass === pass)
    ? passStarts
    : [...passStarts, steps.find((it) => it.pass === pass) ?? steps[here]];
  const passes = starts.map((it) => ({ name: it.pass, firstStep: it.number, isCurrent: it.pass === pass }));
  /** @type {Step} */
  const step = {
    number,
    count: contents.total,
    isPlaying: false,
    isRun: contents.isRun,
    main,
    views,
    passes: passes.sort((one, other) => one.firstStep - other.firstStep),
    position: `step ${number}/${contents.total}`,
    panes: currentPanes(),
    arrangement: "beside",
    focused: browsing.pane ?? 0,
    sourceLine: sourceLine(selection.line ? { line: selection.line, columns: [0, 0] } : origin),
    origin,
    selectedLine: selection.line ?? null,
    sentence: [
      ...decided.slice(0, 1).map((it) => ({ text: [{ text: `Line ${it.line}: ${it.text}` }] })),
      ...sentence.map(storedRow),
    ],
  };
  screen.draw({
    step,
    lesson: null,
    dialogs: overlays.map(dialogOf),
    prompt: null,
    message: browsing.message ?? null,
    offers: [],
  });
  sourceColumn.hidden = main === "source";
  sourceBox.draw(source());
  sourceBox.scroll();
}

/** A link is the step's number, and then the view and the selection if there are any. */
function writeLink() {
  const parts = [steps[here].number, main !== contents.views[1] && `view=${main}`];
  if (typeof selection.subject === "number") parts.push(`select=${selection.subject}`);
  const link = `#${parts.filter(Boolean).join("&")}`;
  if (link !== location.hash) history.replaceState(null, "", link);
}

function followLink() {
  const wanted = Number(location.hash.match(/\d+/)?.[0] ?? contents.start);
  const parts = new URLSearchParams(location.hash.slice(1));
  go(steps.findLastIndex((step) => step.number <= wanted));
  main = views.find((view) => view === parts.get("view")) ?? contents.views[1];
  const linked = Number(parts.get("select"));
  const [subject, line] = parts.has("select") ? [linked, contents.lines[linked]] : contents.selection;
  selection = { subject, line };
  if (steps[here].number !== wanted)
    browsing.message = `Step ${wanted} is not on this page. This is step ${steps[here].number}.`;
  draw();
}

let linkTimer = 0;
/** @type {Send} */
function send(...actions) {
  browsing.message = undefined;
  actions.forEach(act);
  draw();
  // A browser refuses to change the address as often as a held key would.
  clearTimeout(linkTimer);
  linkTimer = window.setTimeout(writeLink, 150);
}

function showAssembly() {
  const text = contents.assembly ?? "The steps end before the assembly.";
  openSheet("The assembly", make("pre", { tabindex: 0, role: "group", "aria-label": "The assembly" }, text));
}

const screen = new Screen(commands, send, { canLookFurther: false });
const sourceBox = new PaneBox(undefined);
const sourceColumn = make("div", { class: "left stored-source" }, sourceBox.element);
sourceBox.body.onclick = (/** @type {Event} */ { target }) => {
  const position = target instanceof Element ? sourceBox.positionOf(target) : null;
  if (position !== null) selection = { line: position + 1 };
  send();
};
document.title = `${contents.title} - phistep`;
document.body.append(
  make(
    "header",
    { class: "top" },
    make("h1", {}, make("span", { class: "logo" }, "φ "), contents.title),
    !contents.isRun && button("Functions", () => send({ do: "chooseFunction" })),
    button("Assembly", showAssembly),
  ),
  make("main", {}, sourceColumn, screen.stepper),
);
addEventListener("hashchange", followLink);
followLink();
