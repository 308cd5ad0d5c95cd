// Connects the screen, the editor and the address bar to the compiler.

import { button, make, replace } from "../../src/page/dom.js";
import { Screen } from "../../src/page/screen.js";
import { Compiler, Interrupted } from "./compiler.ts";
import { keepDraft } from "./drafts.ts";
import { Editor } from "./editor.ts";
import { type Link, readLink, writeLink } from "./link.ts";
import type { File, Reply } from "./protocol.ts";
import { Status } from "./status.ts";

/** How many milliseconds typing must pause before the text is compiled, and stepping before the address is changed. */
const TYPING_PAUSE = 120;
const ADDRESS_PAUSE = 200;

const FIRST_PLACE = { sample: "worklists", pass: "sccp" };

export class Workbench {
  status = new Status(() => this.compiler.restart("Cancelled."));
  compiler: Compiler = new Compiler({
    working: (doing, fraction) => this.status.showWork(doing, fraction),
    restarted: (why) => this.recover(why),
    cannotSave: () => this.warnOfStorage(),
  });
  editor = new Editor({
    edited: () => {
      this.saveDraft();
      this.compileSoon();
    },
    clickedLine: (selectLine) => !this.editor.hasErrors && this.send({ selectLine }),
    left: () => this.screen?.focus(),
  });
  screen?: Screen;
  /** The last reply that was drawn. */
  shown?: Reply;
  isEmbedded = false;
  /** Is told of each reply, once it has been drawn. */
  onShown = (_: Reply) => {};

  private placeholder = make("p", { class: "placeholder" }, "Loading the compiler…");
  private left = make("div", { class: "left", hidden: true });
  element = make("main", {}, this.placeholder);
  /** The text that the steps are about. After a restart, the new worker opens that. */
  private compiled?: File;
  /** The editor's text when it was loaded, or last kept as a draft. */
  private draftText = "";
  private waitingActions: Action[] = [];
  private isRecovering = false;
  private hasWarnedOfStorage = false;
  private timers: { edit?: number; address?: number; tick?: number } = {};

  /** The header's buttons can be clicked before this has settled. */
  started = this.start();

  private async start() {
    addEventListener("hashchange", () => this.followAddress());
    addEventListener("pagehide", () => this.compileNow());
    const commands = await this.attempt(this.compiler.ask("buttons", {}));
    if (!commands) return replace(this.placeholder, "The compiler could not be loaded. Reload the page to try again.");
    this.screen = new Screen(commands, (...actions) => this.send(...actions), { canLookFurther: true });
    const { lesson, stepper } = this.screen;
    stepper.hidden = lesson.source.element.hidden = true;
    this.left.append(lesson.element, this.editor.element, lesson.source.element);
    this.element.prepend(this.left, stepper);
    await this.followAddress();
  }

  /** Opens something else. The browser's Back button returns to what was open, with its text. */
  async visit(link: Link) {
    await this.started;
    this.compileNow();
    await this.writeAddress();
    document.body.classList.remove("shows-editor");
    history.pushState(null, "", await writeLink({ ...link, isEmbedded: this.isEmbedded }));
    await this.open(link);
    // So that the stepper's keys work at once, unless there is an answer to type.
    if (!document.activeElement?.matches("input, .cm-content")) this.screen?.focus();
  }

  /** The link to what is open, with the editor's text even if that has errors. */
  link(): Link {
    const place = this.shown?.place ?? {};
    const file = place.lesson ? undefined : { name: this.editor.name, text: this.editor.text };
    return { place, file, isEmbedded: this.isEmbedded };
  }

  /** Waits for a reply, and tells the user if there is none. */
  async attempt<T>(reply: Promise<T>): Promise<T | undefined> {
    try {
      return await reply;
    } catch (error) {
      if (!(error instanceof Interrupted)) this.status.tell(error instanceof Error ? error.message : String(error));
      return undefined;
    }
  }

  /** Compiles what has been typed, if that has not been done yet. */
  compileNow() {
    if (this.timers.edit === undefined) return;
    clearTimeout(this.timers.edit);
    this.timers.edit = undefined;
    const file = { name: this.editor.name, text: this.editor.text };
    this.attempt(this.compiler.ask("edit", { text: file.text })).then((reply) => this.show(reply, file));
  }

  /** Shows the steps of the user's own pass, whose result is `text`. It fails if that cannot be read. */
  async compare(text: string, input: string) {
    this.compileNow();
    this.show(await this.compiler.ask("compare", { text, input }));
    document.body.classList.remove("shows-editor");
  }

  private saveDraft() {
    const file = { name: this.editor.name, text: this.editor.text };
    if (!this.shown?.place.lesson && file.text.trim()) {
      keepDraft(file, this.draftText);
      this.draftText = file.text;
    }
  }

  private compileSoon() {
    clearTimeout(this.timers.edit);
    // Edits do not pile up behind a long compilation.
    this.timers.edit = window.setTimeout(
      () => (this.compiler.isBusy ? this.compileSoon() : this.compileNow()),
      TYPING_PAUSE,
    );
    this.writeAddressSoon();
  }

  private async followAddress() {
    this.compileNow();
    clearTimeout(this.timers.address);
    const link = await this.attempt(readLink(location.hash));
    this.isEmbedded = link?.isEmbedded ?? false;
    document.body.classList.toggle("embedded", this.isEmbedded);
    const namesSomething = link?.file || link?.place.sample || link?.place.lesson;
    if (link && (await this.open(namesSomething ? link : { place: FIRST_PLACE }))) return;
    // The address stays as it is, so that a link which does not open is not lost.
    if (!this.shown) replace(this.placeholder, "Nothing is open. Choose a lesson or a sample above.");
  }

  private async open({ place, file }: Link) {
    this.status.tell();
    clearTimeout(this.timers.address);
    if (file) {
      // The text is in the editor before it is compiled, so it is still there if that fails or is cancelled.
      this.compiled = undefined;
      this.load(file);
      this.show({ ...NOTHING, place, isEditable: true, problems: [] });
    }
    const reply = await this.attempt(this.compiler.ask("open", { place, file }));
    // The user may have typed while clang was being downloaded.
    this.show(reply && file ? { ...reply, file: null } : reply, file ?? reply?.file ?? undefined);
    return reply !== undefined;
  }

  private load(file: File) {
    this.editor.load(file);
    this.draftText = file.text;
  }

  /** Actions that arrive while the compiler is busy are sent together, so a held key never builds up a backlog of views. */
  async send(...actions: Action[]) {
    const isModal = this.shown?.view.dialogs.some((dialog) => dialog.placement !== "side");
    if (actions.some(isEditCommand) && this.shown?.isEditable && !isModal) {
      return this.showEditor();
    }
    this.compileNow();
    const isSending = this.waitingActions.length > 0;
    this.waitingActions.push(...actions);
    while (!isSending && this.waitingActions.length > 0) {
      const sent = [...this.waitingActions];
      const reply = await this.attempt(this.compiler.ask("act", { actions: sent }));
      this.waitingActions.splice(0, reply ? sent.length : Infinity);
      this.show(reply);
    }
  }

  /** `file` is the text that was compiled for this reply, if any was. */
  private show(reply: Reply | undefined, file?: File) {
    if (!reply || !this.screen) return;
    const { view, problems, given } = reply;
    if (reply.file) this.load(reply.file);
    if (problems) this.editor.showProblems(problems, view.step !== null);
    if (file && !this.editor.hasErrors) this.compiled = file;
    if (given !== this.shown?.given) {
      replace(this.editor.tools, given !== null && button("Start again", () => this.editor.replaceText(given)));
    }
    this.shown = reply;
    this.editor.element.hidden = !reply.isEditable;
    this.left.hidden = !reply.isEditable && !view.lesson;
    this.placeholder.hidden = view.step !== null;
    if (!view.step) replace(this.placeholder, "The steps appear here once the program has compiled.");
    this.screen.draw({
      ...view,
      lesson: reply.isEditable && view.lesson ? this.besideEditor(view.lesson, reply) : view.lesson,
    });
    this.editor.mark(view.step);
    clearTimeout(this.timers.tick);
    if (reply.delay !== null) this.timers.tick = window.setTimeout(() => this.send("tick"), reply.delay);
    this.writeAddressSoon();
    this.onShown(reply);
  }

  /** The editor has the source. While it has an error, the verdict on a task is about other text. */
  private besideEditor(lesson: LessonText, { place }: Reply): LessonText {
    const waiting = [{ text: [{ text: "Your program is checked again once it compiles." }], role: "bad" }];
    return { ...lesson, source: null, task: place.lesson && this.editor.hasErrors ? waiting : lesson.task };
  }

  showEditor() {
    document.body.classList.add("shows-editor");
    this.editor.focus();
  }

  /** Opens the last state that worked in the new worker. The editor keeps its text. */
  private async recover(why: string) {
    const { place, file } = this.link();
    const wasRecovering = this.isRecovering;
    this.status.tell(
      `${why} ${this.shown?.isEditable ? "Your text is still in the editor, and is compiled again when you change it." : ""}`,
    );
    if (wasRecovering || !this.shown) return;
    this.isRecovering = true;
    // With no earlier version, an empty program stands in, so that the next edit has a file to replace.
    const earlier = file && (this.compiled ?? { name: file.name, text: "" });
    const reply = await this.attempt(this.compiler.ask("open", { place, file: earlier }));
    this.isRecovering = false;
    if (!reply) return;
    const isStale = file !== undefined && file.text !== earlier?.text;
    const problems = [{ severity: "error" as const, message: "this text has not been compiled", place: null }];
    this.show({
      ...reply,
      file: null,
      ...(isStale && { problems }),
      ...(isStale && !this.compiled && { view: NOTHING.view }),
    });
  }

  private warnOfStorage() {
    if (this.hasWarnedOfStorage) return;
    this.hasWarnedOfStorage = true;
    this.status.tell(
      "This browser does not let the page keep your progress. Save it as a file, from the list of lessons.",
    );
  }

  private writeAddressSoon() {
    clearTimeout(this.timers.address);
    this.timers.address = window.setTimeout(() => this.writeAddress(), ADDRESS_PAUSE);
  }

  private async writeAddress() {
    clearTimeout(this.timers.address);
    const before = location.hash;
    const address = this.shown && (await writeLink(this.link()));
    if (address && location.hash === before) history.replaceState(null, "", address);
  }
}

const NOTHING: Reply = {
  view: { step: null, lesson: null, dialogs: [], prompt: null, message: null, offers: [] },
  place: {},
  isEditable: false,
  file: null,
  given: null,
  problems: null,
  delay: null,
  isDone: false,
};

function isEditCommand(action: Action) {
  return action !== "tick" && (("do" in action && action.do === "edit") || ("press" in action && action.press === "e"));
}
