// Draws a pane, and keeps the right part of it in sight. It knows no pass.

import { button, classes, make, redraw, redrawEach } from "./dom.js";
import { drawGraph, MAX_DRAWN_NODES } from "./graph.js";
import { drawInterference } from "./interference.js";
import { drawCode, drawRow, inWords, stateOf, textOf } from "./rows.js";

/** A deeper node of a tree is indented no further. */
const MAX_TREE_DEPTH = 12;
/** The width of a character of code, as a part of the font's size. */
const CHARACTER_WIDTH = 0.61;

/** The box for one pane after another. It is kept from step to step, with its focus and its scroll position. */
export class PaneBox {
  title = make("h2", {});
  /** A place in the header for the caller's own buttons. */
  tools = make("div", { class: "tools" });
  above = make("div", { class: "omitted" });
  content = make("div", { class: "content" });
  below = make("div", { class: "omitted" });
  body = make("div", { class: "rows", tabindex: 0, role: "group" }, this.above, this.content, this.below);
  footer = make("div", { class: "footer" });
  element = make("section", { class: "pane" }, make("header", {}, this.title, this.tools), this.body, this.footer);
  /** @type {Pane | undefined} */
  pane;
  columns = 0;
  /**
   * In a pane that the user has pointed at: the row that was at the top, and how far above the edge it began.
   * @type {{ position: number, offset: number } | undefined}
   */
  firstVisible;

  /**
   * @param {((position: number) => void) | undefined} lookAt is asked for the rows around a row that was omitted
   * @param {(row: Row) => Child} [controlsOf]
   */
  constructor(lookAt, controlsOf) {
    this.lookAt = lookAt;
    this.controlsOf = controlsOf;
    new ResizeObserver(() => this.fitToWidth()).observe(this.body);
  }

  fitToWidth() {
    const columns = this.body.clientWidth / parseFloat(getComputedStyle(this.body).fontSize) / CHARACTER_WIDTH;
    if (!this.pane || columns === this.columns) return;
    this.columns = columns;
    this.draw(this.pane);
    this.scroll();
  }

  /** @param {Pane} pane */
  draw(pane) {
    const { shape, plot } = pane;
    this.pane = pane;
    redraw(this.title, pane.title, () => drawTitle(pane.title));
    this.body.ariaLabel = pane.title;
    this.body.className = classes("rows", shape.kind, pane.hasMarks && "has-marks");
    if (shape.kind === "graph" && pane.rows.length <= MAX_DRAWN_NODES) {
      const label = withSuccessors(pane.rows, shape.edges).map(inWords).join("; ");
      redraw(this.content, [pane.rows, shape], () => drawGraph(pane.rows, shape.edges, label));
    } else if (shape.kind === "interference") {
      const label = pane.rows.map(inWords).join("; ");
      this.body.classList.add("graph");
      redraw(this.content, [pane.rows, shape], () => drawInterference(pane.rows, shape.vertices, shape.edges, label));
    } else if (shape.kind === "table") {
      redraw(this.content, [pane.rows, shape], () => drawTable(pane.rows, ["", ...shape.columns], Infinity));
    } else if (shape.kind === "grid") {
      redraw(this.content, [pane.rows, shape], () =>
        drawTable(pane.rows, [shape.corner, ...shape.columns], shape.group),
      );
    } else {
      redraw(this.content, "rows", () => []);
      redrawEach(this.content, this.rowsOf(pane), (row) => drawRow(row, this.controlsOf?.(row)));
    }
    const [above, below] = pane.omitted;
    this.drawOmitted(this.above, above, above - 1);
    this.drawOmitted(this.below, below, above + pane.rows.length);
    redraw(this.footer, [plot, pane.footer], () => [plot && drawPlot(plot), pane.footer]);
    this.footer.classList.toggle("has-plot", Boolean(plot));
    this.content.querySelector(".chosen")?.classList.remove("chosen");
    this.rowAt(pane.chosen)?.classList.add("chosen");
  }

  /** @param {Pane} pane */
  rowsOf({ shape, rows }) {
    if (shape.kind === "graph") return withSuccessors(rows, shape.edges);
    if (shape.kind === "tree") return indented(rows, shape.parents);
    // The detailed text is shown only if nearly every row has room for it.
    const isTooLong = (/** @type {Row} */ row) => (row.detailed?.length ?? 0) + 18 > this.columns;
    const showsDetail = rows.filter(isTooLong).length <= rows.length / 10;
    return rows.map(({ detailed, ...row }) => (showsDetail && detailed ? { ...row, text: [{ text: detailed }] } : row));
  }

  /** @type {(element: HTMLElement, count: number, nearest: number) => void} */
  drawOmitted(element, count, nearest) {
    const [label, lookAt] = [`${count} more ${count === 1 ? "line" : "lines"}`, this.lookAt];
    redraw(element, [count, nearest], () => count > 0 && (lookAt ? button(label, () => lookAt(nearest)) : label));
  }

  /** @param {number | null | undefined} position */
  rowAt(position) {
    if (typeof position !== "number" || !this.pane) return undefined;
    return this.content.querySelectorAll(".row")[position - this.pane.omitted[0]];
  }

  /**
   * The position of the row that an element is in.
   * @param {Element} element
   */
  positionOf(element) {
    const index = [...this.content.querySelectorAll(".row")].findIndex((row) => row.contains(element));
    return index < 0 || !this.pane ? null : index + this.pane.omitted[0];
  }

  /** Notes what the user sees, because the next drawing may have other rows above it. */
  noteScroll() {
    const top = this.body.getBoundingClientRect().top;
    const rows = [...this.content.querySelectorAll(".row")];
    const index = rows.findIndex((row) => row.getBoundingClientRect().bottom > top);
    const offset = top - (rows[index]?.getBoundingClientRect().top ?? top);
    this.firstVisible = { position: index + (this.pane?.omitted[0] ?? 0), offset };
  }

  /** Scrolls to the row that matters, unless it is already in sight. A pane that the user has pointed at stays still. */
  scroll() {
    if (!this.pane) return;
    const { top, chosen, pinned, anchor } = this.pane;
    const box = this.body.getBoundingClientRect();
    if (this.firstVisible && typeof top === "number") {
      const row = this.rowAt(this.firstVisible.position)?.getBoundingClientRect();
      if (row) this.body.scrollTop += row.top - box.top + this.firstVisible.offset;
      return;
    }
    const row = this.rowAt(top ?? chosen ?? pinned?.[0] ?? anchor)?.getBoundingClientRect();
    if (!row) return;
    const margin = Math.min(row.height, Math.max(0, box.height - row.height) / 4);
    if (typeof top === "number" || row.height > box.height) {
      this.body.scrollTop += row.top - box.top;
    } else if (row.top < box.top + margin || row.bottom > box.bottom - margin) {
      this.body.scrollTop += row.top - box.top - (box.height - row.height) / 2;
    }
    if (row.width < box.width && (row.left < box.left || row.right > box.right)) {
      this.body.scrollLeft += row.left - box.left - (box.width - row.width) / 2;
    }
  }
}

/** @type {(title: string) => Child} */
const drawTitle = (title) => title.split("`").map((part, position) => (position % 2 ? make("code", {}, part) : part));

/** @type {(rows: Row[], parents: (number | null)[]) => Row[]} */
function indented(rows, parents) {
  /** @type {number[]} */
  const depths = [];
  for (const parent of parents) depths.push(parent === null ? 0 : depths[parent] + 1);
  return rows.map((row, position) => {
    const depth = Math.min(depths[position], MAX_TREE_DEPTH);
    const indentation = depth === 0 ? "" : `${"  ".repeat(depth - 1)}└ `;
    return { ...row, text: [{ text: indentation, role: "aside" }, ...row.text] };
  });
}

/** @type {(rows: Row[], edges: Edge[]) => Row[]} */
function withSuccessors(rows, edges) {
  /** @type {string[][]} */
  const names = rows.map(() => []);
  for (const { from, to } of edges) names[from].push(textOf(rows[to].text));
  return rows.map((row, position) => {
    const successors = names[position].length > 0 ? ` → ${names[position].join(", ")}` : "";
    return { ...row, text: [...row.text, { text: successors }] };
  });
}

/**
 * A rule is drawn after every `group` columns. A row without cells is a heading.
 * @type {(rows: Row[], headings: string[], group: number) => HTMLElement}
 */
function drawTable(rows, [corner, ...headings], group) {
  /** @type {(column: number) => string | false} */
  const rule = (column) => column > 0 && column % group === 0 && "group";
  const head = headings.map((heading, column) => make("th", { scope: "col", class: rule(column) }, heading));
  const body = rows.map((row) =>
    make(
      "tr",
      stateOf(row),
      make("th", { scope: "row", class: row.role, colspan: row.cells ? 1 : 1 + headings.length }, drawCode(row.text)),
      row.cells?.map((cell, column) => make("td", { class: rule(column) }, drawCode(cell))),
    ),
  );
  const heading = make("thead", {}, make("tr", {}, make(corner ? "th" : "td", {}, corner), head));
  return make("table", {}, heading, make("tbody", {}, body));
}

/** @param {NonNullable<Pane["plot"]>} plot */
function drawPlot({ label, bars, passed }) {
  const greatest = Math.max(1, ...bars);
  const drawn = bars.map((bar, position) => {
    const element = make("span", { class: position < passed ? "fact" : "aside" });
    element.style.height = `${10 + (90 * bar) / greatest}%`;
    return element;
  });
  return [label, make("span", { class: "plot", "aria-hidden": "true" }, drawn)];
}
