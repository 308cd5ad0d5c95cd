// Opens and saves files on the user's machine.

import { button, make, openSheet } from "../../src/page/dom.js";
import { showComparison } from "./compare.ts";
import { drafts } from "./drafts.ts";
import type { File } from "./protocol.ts";
import type { Workbench } from "./workbench.ts";

const MAX_MEBIBYTES = 2;

const RUNG_EXAMPLE = `// Rung looks like Rust. Its types are int, bool, arrays and structs.
// stdin: 5
fn square(x: int) -> int {
    x * x
}

fn main() {
    let n = read();
    let debug = false;
    let mut total = 0;
    for i in 0..n {
        total += square(i);
    }
    if debug {
        print("n is", n);
    }
    print(total);
}
`;

const NEW_FILES: [label: string, File][] = [
  ["Rung", { name: "program.rung", text: RUNG_EXAMPLE }],
  [
    "C",
    {
      name: "program.c",
      text: '#include <stdio.h>\n\nint main(void) {\n    int x = 6 * 7;\n    if (x > 40)\n        printf("%d\\n", x);\n    return 0;\n}\n',
    },
  ],
  [
    "LLVM IR",
    {
      name: "program.ll",
      text: "define i32 @main() {\nentry:\n  %x = mul i32 6, 7\n  %y = sub i32 %x, 42\n  ret i32 %y\n}\n",
    },
  ],
  [
    "Bril",
    {
      name: "program.bril",
      text: "@main {\n  a: int = const 6;\n  b: int = const 7;\n  x: int = mul a b;\n  print x;\n}\n",
    },
  ],
];

const describe = ({ name, text }: File) => [
  make("span", {}, name),
  make("code", { class: "excerpt" }, text.replace(/^\s*\/\/.*/gm, "").slice(0, 200)),
];

export function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Lets the user choose a file. */
export function choose(accept: string, use: (file: Promise<File>) => void) {
  const input = make("input", { type: "file", accept });
  input.onchange = () => input.files?.[0] && use(read(input.files[0]));
  input.click();
}

async function read(file: globalThis.File): Promise<File> {
  if (file.size > MAX_MEBIBYTES << 20) throw new Error(`the file ${file.name} is larger than ${MAX_MEBIBYTES} MiB`);
  const bytes = await file.arrayBuffer();
  try {
    return { name: file.name, text: new TextDecoder("utf-8", { fatal: true }).decode(bytes) };
  } catch {
    throw new Error(`the file ${file.name} is not UTF-8 text; save it as UTF-8`);
  }
}

export async function startProgram(workbench: Workbench, file = NEW_FILES[0][1]) {
  await workbench.visit({ place: {}, file });
  workbench.showEditor();
}

export function showFiles(workbench: Workbench) {
  const { editor, compiler, shown } = workbench;
  const item = (label: Child, act: () => void) =>
    button(label, () => {
      sheet.close();
      act();
    });
  const open = async (chosen: Promise<File>) => {
    const file = await workbench.attempt(chosen);
    if (file) await workbench.visit({ place: {}, file });
  };
  const save = async (kind: "trace" | "assembly", extension: string) => {
    workbench.compileNow();
    const text = await workbench.attempt(compiler.ask(kind, {}));
    const stem = shown?.isEditable ? editor.name.replace(/\.[^.]*$/, "") : "lesson";
    if (text !== undefined) download(stem + extension, text);
  };
  const group = (title: string, ...items: Child[]) => [make("h3", {}, title), make("div", { class: "offers" }, items)];
  const sheet = openSheet(
    "File",
    group(
      "Start a new program",
      NEW_FILES.map(([label, file]) => item(label, () => startProgram(workbench, file))),
    ),
    group(
      "Open",
      item("A file on this device…", () => choose(".rung,.c,.cpp,.cc,.ll,.bril,.json", open)),
      !shown?.place.lesson && item("The result of your own pass…", () => showComparison(workbench)),
    ),
    group(
      "Save",
      shown?.isEditable && item("The program", () => download(editor.name, editor.text)),
      item("The assembly", () => save("assembly", ".s")),
      item("The steps, as text", () => save("trace", ".txt")),
    ),
    drafts().length > 0 && [
      make("h3", {}, "Programs that you have edited in this browser"),
      make(
        "div",
        { class: "library" },
        drafts().map((file) => item(describe(file), () => startProgram(workbench, file))),
      ),
    ],
    make(
      "p",
      { class: "aside" },
      "Nothing is sent to a server. This browser keeps the last ten programs that you edit.",
    ),
  );
  sheet.classList.add("narrow");
}
