// A link holds the whole state in its fragment, which a browser does not send to the server. docs/browser.md gives
// the format. Whatever a released version has written must keep opening.

import type { File, Place } from "./protocol.ts";

const VERSION = 1;
/** A short link can unpack to a huge text, so unpacking stops here. The compiler's own limit is lower. */
const MAX_BYTES = 4 << 20;
const VIEWS: Main[] = ["code", "ir", "graph", "dominators", "calls", "source", "lineCounts", "instructionCounts"];

export interface Link {
  place: Place;
  file?: File;
  /** Whether the page leaves out its header, to fit a frame. */
  isEmbedded?: boolean;
}

export async function writeLink({ place, file, isEmbedded }: Link): Promise<string> {
  const parts = new URLSearchParams({ v: String(VERSION) });
  const add = (name: string, value: unknown) => value && parts.append(name, value === true ? "1" : String(value));
  add("embed", isEmbedded);
  for (const name of ["sample", "lesson", "page", "quiz", "pass", "step", "function", "line"] as const)
    add(name, place[name]);
  add("view", place.view !== "code" && place.view);
  add("select", place.selected?.join(":"));
  for (const setting of place.settings ?? []) add("set", setting.join(":"));
  if (place.run) {
    add("run", `${place.run.stage}:${place.run.step}`);
    add("run-view", place.run.view !== "code" && place.run.view);
    // An empty input differs from none, which means the one that the program states.
    if (place.run.input !== null) parts.append("input", place.run.input);
  }
  if (file) {
    parts.append("name", file.name);
    parts.append("text", await pack(file.text));
  }
  return `#${parts}`;
}

export async function readLink(fragment: string): Promise<Link> {
  const parts = new URLSearchParams(fragment.slice(1));
  const version = parts.get("v") ?? "1";
  if (version !== String(VERSION)) {
    throw new Error(`this link is in version ${version} of the format, and this site reads version ${VERSION}`);
  }
  const number = (text: string | null | undefined) => (/^\d{1,9}$/.test(text ?? "") ? Number(text) : null);
  const pair = (text: string) => /^(.*):(.*)$/.exec(text)?.slice(1) as [string, string] | undefined;
  const [func, position] = pair(parts.get("select") ?? "") ?? [];
  const view = (part: string) => VIEWS.find((it) => it === parts.get(part));
  const [stage, step] = (parts.get("run") ?? "").split(":");
  const place: Place = {
    sample: parts.get("sample"),
    lesson: parts.get("lesson"),
    page: parts.get("page"),
    quiz: parts.has("quiz"),
    pass: parts.get("pass"),
    step: number(parts.get("step")),
    function: parts.get("function"),
    line: number(parts.get("line")),
    view: view("view"),
    selected: func === undefined ? null : [func, number(position) ?? 0],
    run: stage ? { stage, step: number(step) ?? 1, view: view("run-view"), input: parts.get("input") } : null,
    settings: parts.getAll("set").map((setting) => pair(setting) ?? [setting, "true"]),
  };
  const packed = parts.get("text");
  const file = packed === null ? undefined : { name: parts.get("name") ?? "program.rung", text: await unpack(packed) };
  return { place, file, isEmbedded: parts.has("embed") };
}

async function pack(text: string): Promise<string> {
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const encoded = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return encoded.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

async function unpack(packed: string): Promise<string> {
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size += chunk.length;
      if (size > MAX_BYTES) throw new RangeError();
      controller.enqueue(chunk);
    },
  });
  try {
    const bytes = Uint8Array.from(atob(packed.replaceAll("-", "+").replaceAll("_", "/")), (it) => it.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return await new Response(stream.pipeThrough(limit)).text();
  } catch {
    const problem = size > MAX_BYTES ? "is too large" : "is damaged; perhaps the link was cut short when it was copied";
    throw new Error(`the program in this link ${problem}`);
  }
}
