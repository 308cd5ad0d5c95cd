// Keeps a student's progress and working copies in the browser's local storage.

import type { Files } from "./protocol.ts";

/** Other pages of the same host share the storage. */
const PREFIX = "phistep:";

/** A browser may deny storage to a page in a frame. The files then last as long as the page does. */
export const files: Files = {};
try {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(PREFIX)) files[key.slice(PREFIX.length)] = localStorage.getItem(key) ?? "";
  }
} catch {}

/** Returns whether the browser has kept them. */
export function save(saved: Files): boolean {
  Object.assign(files, saved);
  try {
    for (const [path, text] of Object.entries(saved)) localStorage.setItem(PREFIX + path, text);
    return true;
  } catch {
    return false;
  }
}

export function whenAnotherTabSaves(listener: (saved: Files) => void) {
  addEventListener("storage", ({ key, newValue }) => {
    if (!key?.startsWith(PREFIX) || newValue === null) return;
    const saved = { [key.slice(PREFIX.length)]: newValue };
    Object.assign(files, saved);
    listener(saved);
  });
}
