// The site: its header, and the workbench under it. docs/architecture.md has the map.

import { button, make, redraw } from "../../src/page/dom.js";
import { drafts } from "./drafts.ts";
import { showFiles, startProgram } from "./files.ts";
import { showLessons, showSamples } from "./library.ts";
import type { Reply } from "./protocol.ts";
import { showRun } from "./run.ts";
import { addressOf, showShare } from "./share.ts";
import { Workbench } from "./workbench.ts";

const workbench = new Workbench();

const showTour = () => workbench.visit({ place: { lesson: "tour" } });

function toggleQuiz() {
  const link = workbench.link();
  workbench.visit({ ...link, place: { ...link.place, quiz: !link.place.quiz } });
}

const quizButton = button("Quiz", toggleQuiz, { title: "Predict each step before you see it" });
// A narrow window has room for either the editor or the steps.
const editorButton = button(
  [make("span", { class: "when-editor-is-hidden" }, "Edit"), make("span", { class: "when-editor-is-shown" }, "Steps")],
  () => document.body.classList.toggle("shows-editor"),
  { class: "editor-toggle" },
);
const [draft] = drafts();
const inFull = async () =>
  window.open(await addressOf({ ...workbench.link(), isEmbedded: false }), "_blank", "noopener");
const header = make(
  "header",
  { class: "top" },
  make(
    "h1",
    {},
    make("span", { class: "logo", "aria-hidden": "true" }, "φ"),
    make("span", { class: "title" }, " phistep"),
  ),
  make(
    "nav",
    { "aria-label": "Site" },
    button("Lessons", () => showLessons(workbench), { class: "full" }),
    button("Tour", showTour, { class: "full" }),
    button("Samples", () => showSamples(workbench), { class: "full" }),
    button("File", () => showFiles(workbench), { class: "full" }),
    editorButton,
    button("Run", () => showRun(workbench)),
    quizButton,
    button("Share", () => showShare(workbench), { class: "full" }),
    button("Open in a new tab", inFull, { class: "only-embedded" }),
  ),
);

const welcome = make(
  "aside",
  { class: "welcome", "aria-label": "Welcome", hidden: location.hash !== "" },
  make(
    "p",
    {},
    "phistep is an optimizing compiler that you step through. Each step says what it did to the program, and why.",
  ),
  make(
    "div",
    { class: "offers" },
    button("Start the course", () => showLessons(workbench), { class: "primary" }),
    button("See a short tour", showTour),
    button(draft ? `Go on with ${draft.name}` : "Write a program", () => {
      welcome.remove();
      startProgram(workbench, draft);
    }),
    button("Hide", () => welcome.remove()),
  ),
);

workbench.onShown = ({ place, isDone, view }: Reply) => {
  quizButton.hidden = editorButton.hidden = Boolean(place.lesson);
  const [settings, changed] = [workbench.screen?.toolbar.settings, place.settings?.length];
  if (settings) redraw(settings, changed ?? 0, () => (changed ? `Settings (${changed} changed)` : "Settings"));
  quizButton.ariaPressed = String(place.quiz);
  document.body.classList.toggle("in-lesson", Boolean(place.lesson));
  document.body.classList.toggle("has-no-steps", !view.step);
  const title = `${place.lesson ? (view.lesson?.title ?? "Lesson") : workbench.editor.name} - phistep`;
  if (document.title !== title) document.title = title;
  if (place.lesson) welcome.remove();
  if (isDone && place.lesson) showLessons(workbench, place.lesson);
};

document.body.prepend(header, welcome, workbench.element);
await workbench.started;
// Without it the site still works, but only online.
navigator.serviceWorker?.register("offline.js").catch(() => {});
