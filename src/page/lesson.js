// Draws the text of a lesson's page, or of the quiz, with its task and its buttons.

import { Field } from "./dialogs.js";
import { make, redraw } from "./dom.js";
import { drawOffers } from "./offers.js";
import { PaneBox } from "./panes.js";
import { drawParagraph } from "./rows.js";

/** These keys have buttons elsewhere on the page, or are of use only in a terminal. */
const NOT_OFFERED = ["q", "Interrupt", "m", "v", "d", "e"];

export class LessonBox {
  heading = make("header", {});
  text = make("div", { class: "lesson-text", tabindex: 0, role: "group", "aria-label": "The text of the page" });
  task = make("div", { class: "task", "aria-live": "polite" });
  answer = new Field();
  offers = make("div", { class: "offers" });
  element = make(
    "section",
    { class: "lesson", "aria-label": "Lesson", hidden: true },
    this.heading,
    this.text,
    make("div", { class: "lesson-foot" }, this.task, this.answer.element, this.offers),
  );
  source = new PaneBox(undefined);

  /** @param {Send} send */
  constructor(send) {
    this.send = send;
    this.source.element.classList.add("lesson-source");
  }

  /** @param {View} view */
  draw({ lesson, offers }) {
    this.element.hidden = !lesson;
    this.source.element.hidden = !lesson?.source;
    const isAsking = typeof lesson?.answer === "string";
    const startsAsking = this.answer.draw(isAsking ? "Your answer" : undefined);
    if (!lesson) return;
    const { title, position, text, task, source } = lesson;
    redraw(this.heading, [title, position], () => [
      make("h2", { "aria-live": "polite" }, title),
      make("span", { class: "aside" }, position),
    ]);
    if (redraw(this.text, text, () => text.map(drawParagraph))) this.text.scrollTop = 0;
    this.text.hidden = text.length === 0;
    redraw(this.task, task, () => task.map(drawParagraph));
    const offered = offers.filter(({ keys, label }) => !NOT_OFFERED.includes(keys[0]) && label !== "help");
    redraw(this.offers, offered, () => drawOffers(offered, (key) => this.press(key)));
    if (source) this.source.draw(source);
    if (startsAsking && !matchMedia("(pointer: coarse)").matches) this.answer.input.focus({ preventScroll: true });
  }

  /** @param {string} key */
  press(key) {
    this.send(...(this.answer.element.hidden ? [{ press: key }] : this.answer.submit(key)));
  }
}
