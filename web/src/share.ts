// Gives the link to what is on the screen, and the HTML that embeds it in a course page.

import { button, make, openSheet, replace } from "../../src/page/dom.js";
import { type Link, writeLink } from "./link.ts";
import type { Workbench } from "./workbench.ts";

export async function addressOf(link: Link) {
  return new URL(await writeLink(link), location.href).href;
}

export async function showShare(workbench: Workbench) {
  const link = workbench.link();
  const src = await addressOf({ ...link, isEmbedded: true });
  const frame = make("iframe", { src, title: "phistep", width: "100%", height: 600, allow: "clipboard-write" });
  const holds = link.file
    ? "the program, the settings, the step, the view and the selection"
    : "the lesson and its page, but not your work";
  const sheet = openSheet(
    "Share",
    make("p", {}, `The link holds ${holds}. Nothing is stored on a server.`),
    copyable("Link", await addressOf({ ...link, isEmbedded: false })),
    copyable("HTML for a course page", frame.outerHTML),
  );
  sheet.classList.add("narrow");
}

function copyable(label: string, value: string) {
  const input = make("input", { readonly: true, value, onfocus: () => input.select() });
  const copy = button("Copy", async () => {
    input.select();
    try {
      await navigator.clipboard.writeText(value);
      replace(copy, "Copied");
    } catch {
      replace(copy, "Press Ctrl-C to copy");
    }
  });
  return make("div", { class: "copyable" }, make("label", { class: "stacked" }, label, input), copy);
}
