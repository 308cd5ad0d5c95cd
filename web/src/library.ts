// The lists of lessons and of samples.

import { button, make, openSheet } from "../../src/page/dom.js";
import { drawProse } from "../../src/page/rows.js";
import { choose, download, startProgram } from "./files.ts";
import type { Listed, Place } from "./protocol.ts";
import type { Workbench } from "./workbench.ts";

export async function showSamples(workbench: Workbench) {
  const samples = await workbench.attempt(workbench.compiler.ask("samples", {}));
  if (!samples) return;
  const sheet: HTMLDialogElement = openSheet(
    "Samples",
    drawList(samples, (sample) => visit(workbench, sheet, { sample })),
  );
}

/** `finished` is the id of the lesson that has just been read to its end. */
export async function showLessons(workbench: Workbench, finished?: string) {
  const { compiler } = workbench;
  const lessons = await workbench.attempt(compiler.ask("lessons", {}));
  if (!lessons) return;
  const position = lessons.findIndex((lesson) => lesson.id === finished);
  const following = position < 0 ? undefined : lessons.slice(position + 1).find((lesson) => !lesson.isOptional);
  const next = following ?? lessons.find((lesson) => lesson.isNext) ?? lessons[0];
  const open = (lesson: string) => visit(workbench, sheet, { lesson });
  const write = () => {
    sheet.close();
    startProgram(workbench);
  };
  const save = async () => {
    const text = await workbench.attempt(compiler.ask("progress", {}));
    if (text) download("progress.json", text);
  };
  const load = () =>
    choose(".json", async (chosen) => {
      const loading = chosen.then(({ name, text }) =>
        compiler.ask("loadProgress", { text }).catch((error) => {
          throw new Error(`the file ${name} cannot be read as progress: ${error.message}`);
        }),
      );
      if ((await workbench.attempt(loading)) === undefined) return;
      sheet.close();
      await showLessons(workbench);
    });
  const onward = button(`${position < 0 ? "Open" : "Next"}: ${next.title}`, () => open(next.id), {
    class: "primary wraps",
  });
  const numbered = lessons.map((lesson, index) => ({ ...lesson, title: `${index + 1}. ${lesson.title}` }));
  const sheet: HTMLDialogElement = openSheet(
    "Lessons",
    position >= 0 && make("p", {}, `That was lesson ${position + 1}: ${lessons[position].title}.`),
    make(
      "div",
      { class: "offers" },
      onward,
      position >= 0 && button("Write a program of your own", write),
      button("Save progress", save),
      button("Load progress…", load),
    ),
    make("p", { class: "aside" }, "Your progress is kept in this browser. Save it to take it to another."),
    drawList(numbered, open),
  );
  sheet.classList.add("lessons");
  onward.focus();
}

function visit(workbench: Workbench, sheet: HTMLDialogElement, place: Place) {
  sheet.close();
  workbench.visit({ place });
}

function drawList(items: Listed[], open: (id: string) => void) {
  const list = make("div", { class: "library" });
  for (const [position, { id, group, title, description }] of items.entries()) {
    if (group && group !== items[position - 1]?.group) list.append(make("h3", {}, group));
    const about = make(
      "span",
      { class: description === "done" ? "good" : "aside" },
      drawProse([{ text: description }]),
    );
    list.append(button([make("span", {}, title), " ", about], () => open(id)));
  }
  return list;
}
