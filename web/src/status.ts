// Tells the user about long work, which can be cancelled, and about what has gone wrong.

import { button, make, replace } from "../../src/page/dom.js";

/** Work that takes fewer milliseconds than this is not shown. */
const SILENCE = 300;

export class Status {
  private doing = make("span", {});
  private bar = make("progress", { "aria-label": "Progress" });
  private work: HTMLElement;
  private notice = make("div", { class: "notice", role: "alert" });
  private element: HTMLElement;
  private timer?: number;

  constructor(cancel: () => void) {
    this.work = make(
      "div",
      { class: "work", role: "status", hidden: true },
      this.doing,
      this.bar,
      button("Cancel", cancel),
    );
    this.element = make("div", { class: "status" }, this.notice, this.work);
    this.bringToFront();
    addEventListener("close", () => this.bringToFront(), { capture: true });
  }

  showWork(doing?: string, fraction?: number) {
    if (doing === undefined) {
      clearTimeout(this.timer);
      [this.timer, this.work.hidden] = [undefined, true];
      return;
    }
    this.doing.textContent = doing;
    if (fraction === undefined) this.bar.removeAttribute("value");
    else this.bar.value = fraction;
    this.timer ??= window.setTimeout(() => {
      this.bringToFront();
      this.work.hidden = false;
    }, SILENCE);
  }

  /** It stays until it is dismissed, or until something else is opened. */
  tell(text?: string) {
    this.bringToFront();
    const sentence = text && text.charAt(0).toUpperCase() + text.slice(1) + (/[.?]\s*$/.test(text) ? "" : ".");
    replace(this.notice, sentence && [make("span", {}, sentence), button("Dismiss", () => this.tell())]);
  }

  /** Nothing outside a modal dialog can be clicked. */
  private bringToFront() {
    ([...document.querySelectorAll("dialog:modal")].at(-1) ?? document.body).append(this.element);
  }
}
