// What `contents.rs` and `tables.rs` put into an exported page. Rows, stretches of rows, shapes, panes and the parts of
// the IR, which are the subjects of rows, are named by their numbers.

interface Remark {
  line: number;
  step: number;
  text: string;
  isMissed: boolean;
  isHighlight: boolean;
  answer: number | null;
}

interface Contents {
  title: string;
  isRun: boolean;
  start: number;
  total: number;
  views: [stored: Main, first: Main];
  selection: [subject: number | null, line: number | null];
  buttons: CommandButton[];
  passes: [name: string, firstStep: number, isIdle: boolean][];
  source: string[];
  steps: [
    number: number,
    isNotable: boolean,
    sentence: number[],
    origin: SourceRange | null,
    panes: number[],
    graph: number | null,
    subject: number | null,
    func: number | null,
  ][];
  listings: [step: number, func: number, pane: number][];
  functions: [func: number, name: string][];
  answers: [subject: number, pane: number][];
  lines: (number | null)[];
  tally: string;
  remarks: Remark[];
  assembly: string | null;
  glossary: [term: string, definition: string][];
  terms: Record<string, number>;
  tables: {
    rows: [Row, subject: number | null][];
    stretches: number[][];
    shapes: Shape[];
    panes: [rest: Pane, shape: number, stretches: number[]][];
  };
}

interface StoredRow extends Row {
  subject?: number | null;
  line?: number | null;
}

interface StoredPane extends Pane {
  rows: StoredRow[];
}
