// What the compiler asks of the worker that it runs in: files, clang, and a way to report progress.

import type { Command, Tree } from "@yowasp/clang";
import type { Files, FromWorker } from "./protocol.ts";

/** The size of clang's files, compressed. `web/build` defines it, as 0 if the site has no clang. */
declare const CLANG_MEGABYTES: number;
declare const CLANG_ADDRESS: string;

/** The page does not hear of progress more often than this, in milliseconds. */
const PROGRESS_SPACING = 100;

export const files = new Map<string, string>();
export const state = { wantsClang: false, panic: "" };
let clang: Command | undefined;
let lastProgress = 0;

export const post = (message: FromWorker) => self.postMessage(message);

export function addLessons(lessons: Files) {
  for (const [path, text] of Object.entries(lessons)) files.set(`lessons/${path}`, text);
}

export const fileNames = () => [...files.keys()];

export const readFile = (path: string) => files.get(path);

export function writeFile(path: string, text: string) {
  files.set(path, text);
  post({ saved: { [path]: text } });
}

export function reportProgress(progress: string, fraction?: number) {
  if (performance.now() - lastProgress < PROGRESS_SPACING) return;
  lastProgress = performance.now();
  post({ progress, fraction });
}

export function reportFault(message: string) {
  state.panic = message;
}

/** The compiler cannot wait for a download. So the first call fails, and the worker loads clang and asks again. */
export function runClang(flags: string, given: string): string {
  if (CLANG_MEGABYTES === 0) throw "this site was built without clang, so it cannot compile C";
  state.wantsClang = !clang;
  if (!clang) throw "clang could not be downloaded; reload the page to try again";
  const [output, errors] = [new Printed(), new Printed()];
  try {
    const streams = { stdout: output.write, stderr: errors.write };
    clang(flags.split(/ +/), JSON.parse(given) as Tree, { synchronously: true, ...streams });
  } catch (error) {
    throw errors.text || String(error);
  }
  return output.text;
}

export async function loadClang() {
  const doing = `Downloading clang, which C needs: ${CLANG_MEGABYTES} MB, the first time only`;
  post({ progress: doing, fraction: 0 });
  const { commands, runLLVM }: typeof import("@yowasp/clang") = await import(CLANG_ADDRESS);
  await runLLVM(undefined, {}, { fetchProgress: (it) => reportProgress(doing, it.doneLength / it.totalLength) });
  clang = commands.clang;
}

class Printed {
  text = "";
  decoder = new TextDecoder();
  write = (bytes: Uint8Array | null) => {
    this.text += this.decoder.decode(bytes ?? undefined, { stream: true });
  };
}
