// `web/build` runs this in Node, so that a lesson which cannot be read stops the build and not the published site.

import { Compiler, initSync } from "../generated/compiler.js";
import { addLessons } from "./host.ts";
import type { Files } from "./protocol.ts";

/** Throws the compiler's message, if it has one. */
export function readLessons(module: BufferSource, lessons: Files) {
  addLessons(lessons);
  initSync({ module });
  new Compiler().handle(JSON.stringify({ kind: "lessons" }));
}
