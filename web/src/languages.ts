// Colours the text in the editor. This needs only the tokens, and the compiler finds the mistakes.

import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { tags } from "@lezer/highlight";

/** The first pattern that matches gives a token its tag. */
type Rules = [pattern: RegExp, tag: string | null][];

const words = (list: string) => new RegExp(`^(${list.replaceAll(" ", "|")})\\b`);

const COMMON: Rules = [
  [/^"(\\.|[^"\\])*"?/, "string"],
  [/^(\d[\w.]*?(?=\.\.|[^\w.]|$)|true\b|false\b)/, "number"],
  [/^\w+/, null],
];

const RUNG: Rules = [
  [words("break const continue else fn for if in let match mut pub return static struct while"), "keyword"],
  [words("int bool"), "typeName"],
];

const C: Rules = [
  [/^#\s*\w+/, "keyword"],
  [/^'(\\.|[^'\\])+'/, "string"],
  [words("break case const continue default do else enum extern for goto if inline return sizeof"), "keyword"],
  [words("static struct switch typedef union volatile while"), "keyword"],
  [words("bool char double float int long short signed unsigned void \\w+_t"), "typeName"],
];

const LLVM: Rules = [
  [/^[%@][\w.$-]+/, null],
  [/^[\w.$-]+:/, "labelName"],
  [words("i\\d+ ptr void float double label"), "typeName"],
  [/^(?!true\b|false\b)[a-z_]\w*/, "keyword"],
];

const BRIL: Rules = [
  [/^[.@][\w.]+/, "labelName"],
  [words("int bool float char ptr"), "typeName"],
  [words("const id add sub mul div eq lt gt le ge not and or jmp br call ret print nop phi get set"), "keyword"],
  [words("alloc free load store ptradd f(add|sub|mul|div|eq|lt|gt|le|ge) undef"), "keyword"],
];

function language(rules: Rules, comment: string) {
  return StreamLanguage.define({
    languageData: { commentTokens: { line: comment }, indentOnInput: /^\s*\}$/ },
    startState: () => ({ isInComment: false }),
    token(stream, state) {
      if (state.isInComment || (comment === "//" && stream.match("/*"))) {
        state.isInComment = !stream.match(/^.*?\*\//);
        if (state.isInComment) stream.skipToEnd();
        return "comment";
      }
      if (stream.match(comment)) {
        stream.skipToEnd();
        return "comment";
      }
      for (const [pattern, tag] of [...rules, ...COMMON]) {
        if (stream.match(pattern)) return tag;
      }
      stream.next();
      return null;
    },
  });
}

const colours = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.keyword, color: "var(--current)" },
    { tag: [tags.typeName, tags.labelName], color: "var(--fact)" },
    { tag: tags.number, color: "var(--number)" },
    { tag: tags.string, color: "var(--good)" },
    { tag: tags.comment, color: "var(--aside)" },
  ]),
);

export function highlightingFor(fileName: string) {
  const extension = fileName.toLowerCase().split(".").at(-1) ?? "";
  if (extension === "ll") return [language(LLVM, ";"), colours];
  if (["bril", "json"].includes(extension)) return [language(BRIL, "#"), colours];
  return [language(["rung", "rs"].includes(extension) ? RUNG : C, "//"), colours];
}
