// What the page and the worker send each other. `web/compiler` declares the same requests and replies in Rust.

export interface File {
  name: string;
  text: string;
}

/** All that a link holds, apart from the program's text. */
export interface Place {
  sample?: string | null;
  lesson?: string | null;
  page?: string | null;
  settings?: [name: string, value: string][];
  quiz?: boolean;
  step?: number | null;
  pass?: string | null;
  view?: Main;
  function?: string | null;
  selected?: [func: string, position: number] | null;
  line?: number | null;
  run?: { stage: string; step: number; view?: Main; input: string | null } | null;
}

export interface Problem {
  severity: "error" | "warning";
  message: string;
  place: [line: number, from: number, to: number] | null;
}

export interface Reply {
  view: View;
  place: Place;
  isEditable: boolean;
  file: File | null;
  given: string | null;
  problems: Problem[] | null;
  delay: number | null;
  isDone: boolean;
}

export interface Listed {
  id: string;
  group: string;
  title: string;
  description: string;
  isOptional: boolean;
  isNext: boolean;
}

export interface Ran {
  input: string;
  output: string;
  errors: string;
  outcome: { Ok: [status: number, instructions: number] } | { Err: string };
}

/** Each kind of request, with its fields and its reply. */
export interface Requests {
  open: [{ place: Place; file?: File }, Reply];
  act: [{ actions: Action[] }, Reply];
  edit: [{ text: string }, Reply];
  compare: [{ text: string; input: string }, Reply];
  samples: [object, Listed[]];
  lessons: [object, Listed[]];
  buttons: [object, CommandButton[]];
  run: [{ stage: string; input?: string }, Ran];
  trace: [object, string];
  assembly: [object, string];
  progress: [object, string];
  loadProgress: [{ text: string }, null];
}

/** The student's files, by their paths. */
export type Files = Record<string, string>;

export type ToWorker = { files: Files } | { request: string };

export type FromWorker =
  | { reply: string }
  /** The request cannot be met, and the worker goes on. */
  | { refusal: string }
  /** The compiler has stopped in the middle of its work, and must be started again. */
  | { fault: string }
  | { progress: string; fraction?: number }
  | { saved: Files };
