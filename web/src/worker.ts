// Runs the compiler away from the page's thread. The page sends one request at a time.

import initialize, { Compiler } from "../generated/compiler.js";
import { addLessons, files, loadClang, post, state } from "./host.ts";
import type { FromWorker, ToWorker } from "./protocol.ts";

/** `web/build` defines the address of the module, and the files of a lecturer's own lessons. */
declare const MODULE_ADDRESS: string;
declare const ADDED_LESSONS: Record<string, string>;

addLessons(ADDED_LESSONS);
const loaded = initialize({ module_or_path: MODULE_ADDRESS });
let compiler: Compiler | undefined;

self.onmessage = async ({ data }: MessageEvent<ToWorker>) => {
  if ("files" in data) {
    for (const [path, text] of Object.entries(data.files)) files.set(path, text);
    return;
  }
  try {
    await loaded;
  } catch (error) {
    return post({ fault: `The compiler could not be loaded: ${error}` });
  }
  let answer = handle(data.request);
  if (state.wantsClang) {
    try {
      await loadClang();
      answer = handle(data.request);
    } catch {
      // The first answer already says that clang is missing.
    }
  }
  post(answer);
};

function handle(request: string): FromWorker {
  state.wantsClang = false;
  try {
    compiler ??= new Compiler();
    return { reply: compiler.handle(request) };
  } catch (error) {
    if (typeof error === "string") return { refusal: error };
    if (state.panic) return { fault: `This is a fault of phistep's: ${state.panic}` };
    // With no panic, the module traps only when it cannot get more memory.
    const lack = error instanceof WebAssembly.RuntimeError ? "memory" : "stack";
    return { fault: `The browser has too little ${lack} for this (${error}). The installed phistep has more.` };
  }
}
