// Draws the dialogs of a view. One at the side leaves the panes usable, and any other is modal.

import { make, redraw, replace } from "./dom.js";
import { drawItemOffers, drawOffers } from "./offers.js";
import { PaneBox } from "./panes.js";

export class DialogBox {
  /**
   * @param {Dialog} dialog
   * @param {Send} send
   */
  constructor(dialog, send) {
    this.kind = DialogBox.kindOf(dialog);
    this.isModal = dialog.placement !== "side";
    const controlsOf = (/** @type {Row} */ { item }) =>
      item !== undefined && drawItemOffers(dialog.itemOffers, (key) => send({ choose: item }, { press: key }));
    this.box = new PaneBox(undefined, controlsOf);
    replace(
      this.box.tools,
      drawOffers(dialog.offers, (key) => send({ press: key })),
    );
    this.field = make("input", { type: "search", "aria-label": "Search", placeholder: "Search", autocomplete: "off" });
    this.field.oninput = () => send({ type: this.field.value });
    if (dialog.filter !== null) this.box.body.before(this.field);

    const placement = typeof dialog.placement === "string" ? dialog.placement : "centre";
    this.element = make("dialog", { class: `dialog ${placement}` }, this.box.element);
    if (typeof dialog.placement !== "string") this.element.style.width = `${dialog.placement.centre.columns * 0.55}rem`;
    const opens = dialog.itemOffers.some((offer) => offer.keys[0] === "Enter");
    this.element.classList.toggle("opens-items", opens);
    this.element.addEventListener("mousedown", (event) => event.target === this.element && send({ press: "Escape" }));
    this.element.addEventListener("cancel", (event) => {
      event.preventDefault();
      send({ press: "Escape" });
    });
    this.box.body.addEventListener("click", ({ target }) => {
      const item = target instanceof Element && !target.closest("button") && target.closest("[data-item]");
      if (!item || !getSelection()?.isCollapsed) return;
      send({ choose: Number(item.getAttribute("data-item")) }, ...(opens ? [{ press: "Enter" }] : []));
    });
  }

  /**
   * A box is kept for as long as this stays the same.
   * @param {Dialog} dialog
   */
  static kindOf({ placement, itemOffers, offers, filter }) {
    return JSON.stringify([placement, itemOffers, offers, filter === null]);
  }

  /** @param {HTMLElement} side where a dialog goes if it is not modal */
  open(side) {
    if (this.isModal) {
      document.body.append(this.element);
      this.element.showModal();
      const isTouched = matchMedia("(pointer: coarse)").matches;
      (this.field.isConnected && !isTouched ? this.field : this.box.body).focus();
    } else {
      side.append(this.element);
      this.element.setAttribute("open", "");
    }
  }

  /** @param {Dialog} dialog */
  draw({ pane, help }) {
    this.element.ariaLabel = pane.title;
    this.box.draw(help ? { ...pane, footer: help } : pane);
  }

  close() {
    // It is removed only once the page has heard that it is closed.
    this.element.addEventListener("close", () => this.element.remove());
    this.element.className = "";
    this.element.close();
  }
}

/** A line of text to type: the answer to a question, or the reply to a prompt. */
export class Field {
  input = make("input", { autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
  caption = make("span", {});
  element = make("label", { class: "field", hidden: true }, this.caption, this.input);

  /** @param {string | undefined} caption is left out if nothing can be typed now */
  draw(caption) {
    const appears = this.element.hidden && caption !== undefined;
    this.element.hidden = caption === undefined;
    redraw(this.caption, caption ?? "", () => caption);
    if (appears) this.input.value = "";
    return appears;
  }

  /**
   * The actions that hand over what has been typed, and press a key.
   * @type {(key: string) => Action[]}
   */
  submit(key) {
    const typed = key === "Enter" ? this.input.value : "";
    this.input.value = "";
    return [{ type: typed }, { press: key }];
  }
}
