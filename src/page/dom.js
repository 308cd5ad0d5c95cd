// Builds elements. Text goes in only as text nodes, so nothing in a program or a link can become markup.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes */

/**
 * An attribute whose value is a function is a listener, such as `onclick`.
 * @type {<T extends Element>(element: T, attributes: Attributes, children: Child[]) => T}
 */
export function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value !== false && value !== null && value !== undefined) element.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (Array.isArray(child)) fill(element, {}, child);
    else if (child) element.append(child);
  }
  return element;
}

/** @type {<K extends keyof HTMLElementTagNameMap>(tag: K, attributes: Attributes, ...children: Child[]) => HTMLElementTagNameMap[K]} */
export const make = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes: Attributes, ...children: Child[]) => Element} */
export const makeSvg = (() => {
  // The parser knows SVG's namespace, so that an exported page contains no address at all.
  const svg = document.createRange().createContextualFragment("<svg></svg>").children[0];
  return (tag, attributes, ...children) => fill(document.createElementNS(svg.namespaceURI, tag), attributes, children);
})();

/** @type {(label: Child, onclick: () => void, attributes?: Attributes) => HTMLButtonElement} */
export const button = (label, onclick, attributes = {}) =>
  make("button", { type: "button", onclick, ...attributes }, label);

/** @type {(...names: unknown[]) => string} */
export const classes = (...names) => names.filter(Boolean).join(" ");

/** @type {(element: Element, ...children: Child[]) => void} */
export function replace(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Fills an element anew, unless it was last filled from equal data. So it keeps the focus, and any selected text, and
 * a screen reader does not read it again.
 * @type {(element: Element, data: unknown, draw: () => Child) => boolean}
 */
export function redraw(element, data, draw) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(element) === key) return false;
  drawnFrom.set(element, key);
  replace(element, draw());
  return true;
}

/**
 * Gives an element a child for each item, and keeps the children whose items have not changed. Most rows of a listing
 * stay the same from one step to the next.
 * @type {<T>(element: Element, items: T[], draw: (item: T) => Element) => void}
 */
export function redrawEach(element, items, draw) {
  const keys = items.map((item) => JSON.stringify(item));
  const wanted = new Set(keys);
  for (const child of [...element.children]) {
    if (!wanted.has(drawnFrom.get(child) ?? "")) child.remove();
  }
  let next = element.firstElementChild;
  for (const [position, key] of keys.entries()) {
    if (next && drawnFrom.get(next) === key) {
      next = next.nextElementSibling;
    } else {
      drawnFrom.set(element.insertBefore(draw(items[position]), next), key);
    }
  }
  while (element.children.length > keys.length) element.lastElementChild?.remove();
}

/**
 * Opens a modal dialog that belongs to the page, and not to a view. It is removed when it closes.
 * @type {(title: string, ...children: Child[]) => HTMLDialogElement}
 */
export function openSheet(title, ...children) {
  const close = button("Close", () => sheet.close());
  const heading = make("header", {}, make("h2", {}, title), close);
  const body = make("div", { class: "sheet-body" }, children);
  const sheet = make("dialog", { class: "sheet", "aria-label": title, onclose: () => sheet.remove() }, heading, body);
  sheet.addEventListener("mousedown", (event) => event.target === sheet && sheet.close());
  document.body.append(sheet);
  sheet.showModal();
  return sheet;
}
