// The data of a view, as `view.rs` in the crate `app` and `pane/` in the crate `steps` declare it, and the actions of
// `app.rs`. An empty field of a row is left out.

/** What can go into an element. `false` and its like are left out. */
type Child = Node | string | false | null | undefined | Child[];

interface Span {
  text: string;
  role?: string;
}

type Mark = "added" | "changed" | "removed" | "breakpoint" | "queued" | "barStart" | "bar" | "barEnd";

interface Row {
  mark?: Mark;
  text: Span[];
  detailed?: string;
  hangingIndent?: number;
  cells?: Span[][];
  note?: Span;
  role?: string;
  isCurrent?: boolean;
  isSelected?: boolean;
  isRelated?: boolean;
  step?: number;
  item?: number;
}

interface Edge {
  from: number;
  to: number;
  isReached: boolean;
}

interface Vertex {
  name: string;
  place: string;
  colour: number | null;
  isRemoved: boolean;
}

type Shape =
  | { kind: "listing" | "columns" }
  | { kind: "tree"; parents: (number | null)[] }
  | { kind: "table"; columns: string[] }
  | { kind: "grid"; corner: string; columns: string[]; group: number }
  | { kind: "graph"; edges: Edge[] }
  | { kind: "interference"; vertices: Vertex[]; edges: [number, number][] };

interface Pane {
  title: string;
  shape: Shape;
  rows: Row[];
  omitted: [above: number, below: number];
  anchor?: number | null;
  pinned?: number[];
  hasMarks?: boolean;
  footer?: string;
  plot?: { label: string; bars: number[]; passed: number } | null;
  width?: "narrow" | "medium" | "half";
  chosen?: number | null;
  top?: number | null;
}

type Main = "code" | "ir" | "graph" | "dominators" | "calls" | "source" | "lineCounts" | "instructionCounts";

interface SourceRange {
  line: number;
  columns: [number, number];
}

interface Step {
  number: number;
  count: number;
  isPlaying: boolean;
  /** Whether the steps are those of the running program. If so, `passes` has the stages. */
  isRun: boolean;
  main: Main;
  views: Main[];
  passes: { name: string; firstStep: number; isCurrent: boolean }[];
  position: string;
  panes: Pane[];
  arrangement: "beside" | "withSource" | "twoRuns";
  focused: number;
  sourceLine: Span[];
  origin: SourceRange | null;
  selectedLine: number | null;
  sentence: Row[];
}

interface LessonText {
  title: string;
  position: string;
  text: Row[];
  task: Row[];
  answer: string | null;
  sentence: "hidden" | "ifThereIsRoom" | "shown";
  source: Pane | null;
}

/** A key has the name that `KeyboardEvent.key` gives it. */
interface Offer {
  keys: string[];
  label: string;
}

interface Dialog {
  pane: Pane;
  placement: "everywhere" | "side" | { centre: { columns: number } };
  itemOffers: Offer[];
  offers: Offer[];
  filter: string | null;
  help?: string | null;
}

interface View {
  step: Step | null;
  lesson: LessonText | null;
  dialogs: Dialog[];
  prompt: { label: string; typed: string } | null;
  message: string | null;
  offers: Offer[];
}

type Direction = "forward" | "backward";

type Command =
  | { step: Direction }
  | { change: Direction }
  | { highlight: Direction }
  | { pass: Direction }
  | { end: Direction }
  | { speed: Direction }
  | { continue: Direction }
  | { select: number }
  | "outline"
  | "report"
  | "goTo"
  | "play"
  | "nextPane"
  | "chooseFunction"
  | "keepToFunction"
  | "view"
  | "search"
  | "why"
  | "uses"
  | "break"
  | "breakOnKind"
  | "watch"
  | "tune"
  | "twin"
  | "otherCompiler"
  | "run"
  | "input"
  | "edit"
  | "reload"
  | "glossary"
  | "help"
  | "close"
  | "quit";

interface CommandButton {
  command: Command;
  keys: string[];
  listed: [group: string, label: string] | null;
}

type Action =
  | { press: string }
  | { do: Command }
  | { show: Main }
  | { type: string }
  | { choose: number }
  | { ask: string | null }
  | { selectLine: number }
  | { point: { pane: number; top: number; row: number | null } }
  | { goTo: number }
  | { define: string }
  | { run: { stage: string; input: string | null } }
  | "tick";

/** Hands actions to whatever makes the views: the compiler, or a recording. */
type Send = (...actions: Action[]) => void;
