// Keeps the last few programs that the user has edited, so that closing the tab does not lose them.

import type { File } from "./protocol.ts";
import * as storage from "./storage.ts";

const PATH = "drafts.json";
const MAX_DRAFTS = 10;
/** A longer program could fill the storage, which the lessons' progress needs too. It is still in the address. */
const MAX_LENGTH = 100_000;

/** The newest is first. */
export function drafts(): File[] {
  try {
    return JSON.parse(storage.files[PATH]).programs;
  } catch {
    return [];
  }
}

/** Keeps a program in place of its version before, whose text is `earlier`. */
export function keepDraft(file: File, earlier: string) {
  if (file.text.length > MAX_LENGTH || !file.text.trim()) return;
  const others = drafts().filter(({ name, text }) => name !== file.name || (text !== earlier && text !== file.text));
  storage.save({ [PATH]: JSON.stringify({ version: 1, programs: [file, ...others].slice(0, MAX_DRAFTS) }) });
}
