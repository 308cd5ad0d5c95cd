// The row of passes, the buttons that move through the steps, and the list of all commands.

import { button, make, makeSvg, openSheet, redraw, redrawEach } from "./dom.js";
import { drawKey, keyName } from "./offers.js";

const ICONS = {
  first: "M3 3h2v10H3zM13 3v10L6 8z",
  back: "M10.5 2 4.5 8l6 6 1.4-1.4L7.3 8l4.6-4.6z",
  forward: "M5.5 2l6 6-6 6-1.4-1.4L8.7 8 4.1 3.4z",
  last: "M11 3h2v10h-2zM3 3v10l7-5z",
  play: "M4 2.5v11L13.5 8z",
  pause: "M4 3h3v10H4zM9 3h3v10H9z",
};

/** @type {(name: keyof typeof ICONS) => Element} */
const icon = (name) =>
  makeSvg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, makeSvg("path", { d: ICONS[name] }));

/** @type {(one: Command, other: Command) => boolean} */
const isSameCommand = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export class Toolbar {
  passes = make("nav", { class: "passes", "aria-label": "Passes" });
  slider = make("input", { type: "range", min: 1, "aria-label": "Step" });
  position = make("span", { class: "position" });

  /**
   * @param {CommandButton[]} commands those that this page can carry out
   * @param {Send} send
   */
  constructor(commands, send) {
    this.commands = commands;
    this.send = send;
    this.slider.oninput = () => send({ goTo: Number(this.slider.value) });
    this.play = this.buttonFor("play", icon("play"));
    this.settings = this.buttonFor("tune", "Settings");
    this.forCompiler = [
      this.buttonFor({ highlight: "forward" }, "Next highlight"),
      this.buttonFor("why", "Why?"),
      this.buttonFor("report", "Report"),
      this.settings,
    ];
    this.forRun = [
      this.buttonFor({ change: "forward" }, "Next line"),
      this.buttonFor({ highlight: "forward" }, "Next call"),
      this.buttonFor("break", "Break"),
      this.buttonFor({ continue: "forward" }, "Continue"),
      this.buttonFor("input", "Input"),
      this.buttonFor("run", "Back to the compiler"),
    ];
    this.element = make(
      "div",
      { class: "toolbar", role: "group", "aria-label": "Stepping" },
      make(
        "div",
        { class: "transport" },
        this.buttonFor({ end: "backward" }, icon("first")),
        this.buttonFor({ step: "backward" }, icon("back")),
        this.buttonFor({ step: "forward" }, icon("forward"), "primary"),
        this.buttonFor({ end: "forward" }, icon("last")),
        this.play,
        this.slider,
        this.position,
      ),
      make(
        "div",
        { class: "commands" },
        this.forCompiler,
        this.forRun,
        button("More", () => this.listCommands(), { "aria-haspopup": "dialog", title: "All commands, and their keys" }),
      ),
    );
  }

  /** @type {(command: Command, label: string | Element, kind?: string) => HTMLElement | undefined} */
  buttonFor(command, label, kind) {
    const found = this.commands.find((it) => isSameCommand(it.command, command));
    if (!found?.listed) return undefined;
    const name = found.listed[1];
    const attributes = {
      class: kind,
      title: `${label instanceof Element ? name : label} (${keyName(found.keys[0])})`,
      "aria-label": label instanceof Element && name,
    };
    return button(label, () => this.send({ do: command }), attributes);
  }

  listCommands() {
    /** @type {Map<string, HTMLElement>} */
    const groups = new Map();
    for (const { command, keys, listed } of this.commands) {
      if (!listed) continue;
      const [group, label] = listed;
      if (!groups.has(group)) groups.set(group, make("div", {}, make("h3", {}, group)));
      const choose = () => {
        sheet.close();
        this.send({ do: command });
      };
      groups.get(group)?.append(button([label, drawKey(keys[0])], choose));
    }
    const sheet = openSheet("All commands", make("div", { class: "all-commands" }, [...groups.values()]));
  }

  /** @param {Step} step */
  draw({ passes, number, count, position, isPlaying, isRun }) {
    for (const it of this.forCompiler) if (it) it.hidden = isRun;
    for (const it of this.forRun) if (it) it.hidden = !isRun;
    const before = this.passes.querySelector("[aria-current]");
    redrawEach(
      this.passes,
      passes.map(({ name, firstStep }) => ({ name, firstStep, isRun })),
      ({ name, firstStep, isRun }) =>
        button(name, () => this.send(isRun ? { run: { stage: name, input: null } } : { goTo: firstStep })),
    );
    const current = this.passes.children[passes.findIndex((pass) => pass.isCurrent)];
    if (current instanceof HTMLElement && current !== before) {
      before?.removeAttribute("aria-current");
      current.setAttribute("aria-current", "step");
      requestAnimationFrame(() => {
        this.passes.scrollLeft = current.offsetLeft - (this.passes.clientWidth - current.offsetWidth) / 2;
      });
    }
    this.slider.max = String(count);
    // A reply that comes late must not pull the slider out from under the pointer.
    if (!this.slider.matches(":active")) this.slider.value = String(number);
    redraw(this.position, position, () => position);
    if (this.play) redraw(this.play, isPlaying, () => icon(isPlaying ? "pause" : "play"));
  }
}
