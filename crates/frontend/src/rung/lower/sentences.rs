//! The sentences of lowering.

use phistep_ir::runtime::Routine;
use phistep_ir::{Block, Inst, Intrinsic, Language, Op, Source, Span, Spot, Type, count, source};
use phistep_steps::words::{Words, list};
use phistep_steps::{Narrated, Run, State, Story, Tally, Turn, Weight};

use super::PASS;
use super::events::{Construct, Event, Jump, Progress, Purpose, Step, Stored, Test};

/// A quoted piece of the source is cut to this many columns.
const MAX_EXCERPT: usize = 28;

pub static STORY: Story = Story {
    introduction: |_, _| {
        "The program has been parsed into a syntax tree, and the type checker has given each node its type. \
         Lowering now walks the tree, and emits IR for one construct at a time."
    },
    summary: |words, tally| {
        let of = |noun, counts: fn(&Step) -> bool| tally.of(noun, |it: &Event| counts(&it.step));
        let module = words.module;
        let blocks = module.definitions().flat_map(|func| module.blocks(func)).count();
        format!(
            "The IR has {}, {} and {}. Each variable is in memory, and each use of one is a load or a store.",
            count(blocks, "basic block"),
            of("stack slot", |step| matches!(step, Step::Slot(..))),
            of("run-time check", |step| matches!(step, Step::Check(..) | Step::Trap(_))),
        )
    },
};

impl phistep_steps::Kind for Event {
    fn kind(&self) -> &'static str {
        (&self.step).into()
    }
}

impl Narrated for Event {
    fn focus(&self, state: &State) -> Option<Spot> {
        match self.step {
            Step::Function(func) => Some(Spot::Func(func)),
            Step::Blocks(..) | Step::Unreachable(_) | Step::NoCheck(_) => {
                state.func.map(Spot::Func)
            }
            _ => self.step.inst().map(Spot::Inst),
        }
    }

    fn origin(&self) -> Option<Span> {
        Some(self.span).filter(|&span| span != Span::NONE)
    }

    fn begins(&self) -> Option<Run> {
        matches!(self.step, Step::Began(_) | Step::Translated).then(|| (&PASS).into())
    }

    fn weight(&self) -> Weight {
        if matches!(self.step, Step::Ended) { Weight::Detail } else { Weight::Change }
    }

    fn replay(&self, state: &mut State) {
        let progress = state.data.get_mut::<Progress>();
        progress.waiting.retain(|&block| !state.module.contains_block(block));
        match &self.step {
            Step::Began(tree) => progress.tree = tree.clone(),
            // The innermost construct is filled first.
            Step::Blocks(_, blocks) => _ = progress.waiting.splice(0..0, blocks.iter().copied()),
            Step::Unreachable(block) => progress.waiting.retain(|other| other != block),
            Step::Function(_) => progress.waiting.clear(),
            Step::Ended => state.module.reset_use_lists(),
            _ => {}
        }
    }

    fn tell(&self, words: &Words<'_>) -> String {
        let (module, quoted) = (words.module, format!("`{}`", excerpt(words.source, self.span)));
        let operand = |inst: Inst, position: usize| words.name(module[inst].operands[position]);
        let target = |inst: Inst, position: usize| words.block(module[inst].blocks[position]);
        match self.step {
            Step::Began(_) => (STORY.introduction)(Turn::Usual, words.settings).into(),
            Step::Translated => tell_translated(words),
            Step::Function(func) => format!(
                "The function {} begins with its entry block, which is where each call of it starts.",
                words.name(func)
            ),
            Step::Wrapper(_) => "The program calls `main` itself, so the C library gets a separate @main, \
                 which calls the program's."
                .into(),
            Step::Slot(slot, purpose) => tell_slot(&quoted, &words.name(slot), purpose),
            Step::Load(load) => format!(
                "The value of {quoted} is in memory, so it is loaded from {} into {}.",
                operand(load, 0),
                words.name(load)
            ),
            Step::Store(store, stored) => {
                let (value, address) = (operand(store, 0), operand(store, 1));
                match stored {
                    Stored::Parameter => format!(
                        "The argument arrives as {value}, and is stored in the parameter's slot, {address}."
                    ),
                    Stored::InitialValue => {
                        format!("The variable's initial value, {value}, is stored in its slot, {address}.")
                    }
                    Stored::Assignment => {
                        format!("An assignment is a store: it writes {value} to {address}.")
                    }
                    Stored::Element => format!("{value} is stored in this element of the array."),
                    Stored::LoopElement => {
                        format!("The element is loaded, and stored in the loop's variable, {address}.")
                    }
                    Stored::Truth => format!("On this path the outcome is {value}, which is stored in {address}."),
                    Stored::Part => format!("This value, {value}, is stored in {address}."),
                }
            }
            Step::Operation(inst) => format!(
                "The operands of {quoted} are ready, so one instruction computes it: {}.",
                words.quote(inst)
            ),
            Step::Mask(mask) => format!(
                "In the IR, a shift by 64 or more is undefined. Rung takes the count modulo 64, so {} keeps \
                 only its low six bits.",
                words.name(mask)
            ),
            Step::Address(address) => format!(
                "`getelementptr` computes the address of {quoted}, as {}. It does not access memory.",
                words.name(address)
            ),
            Step::Member(address) => format!(
                "The members are written one at a time. `getelementptr` computes where {quoted} belongs: {}.",
                words.name(address)
            ),
            Step::Copy(call) if module.intrinsic_called(call) == Some(Intrinsic::MemorySet) => {
                format!("{quoted} is all zeros, so one call of llvm.memset fills {}.", operand(call, 0))
            }
            Step::Copy(call) => format!(
                "An array or a struct always stays in memory, so llvm.memcpy copies {} bytes from {} to {}.",
                operand(call, 2),
                operand(call, 1),
                operand(call, 0)
            ),
            Step::Call(call) => tell_call(words, &quoted, call),
            Step::Print(_) => {
                "`print` becomes calls of the runtime: one for each argument, and one to end the line.".into()
            }
            Step::Blocks(construct, ref blocks) => tell_blocks(words, construct, blocks),
            Step::Unreachable(block) => format!(
                "No branch leads to {}, so that block is left out, with any code that it would have held.",
                words.block(block)
            ),
            Step::Branch(branch, Test::Condition) => format!(
                "The test of {quoted} ends the block with a branch: to {} if it is true, and to {} if it is false.",
                target(branch, 0),
                target(branch, 1)
            ),
            Step::Branch(branch, Test::Range) => format!(
                "A wide range would need too many cases, so two comparisons test it. A value in the range goes \
                 to {}, and any other to {}.",
                target(branch, 0),
                target(branch, 1)
            ),
            Step::Switch(switch) => format!(
                "One `switch` on {quoted} chooses the arm. It has {}, and any other value goes to {}.",
                count(module[switch].cases().count(), "case"),
                target(switch, 0)
            ),
            Step::Jump(jump, why) => tell_jump(why, &target(jump, 0)),
            Step::LoopStart(jump) => format!(
                "The loop's variable gets its first value, and control goes to the test in {}.",
                target(jump, 0)
            ),
            Step::LoopTest(branch) => format!(
                "Before each iteration, the loop's variable is compared with its limit. The branch enters {}, \
                 or leaves the loop for {}.",
                target(branch, 0),
                target(branch, 1)
            ),
            Step::Increment(jump) => format!(
                "After the body, the loop's variable is increased by one. The jump to {} is the loop's back edge.",
                target(jump, 0)
            ),
            Step::Element(address) => format!(
                "{} is the address of this iteration's element. The loop's test keeps the index inside the \
                 array, so there is no bounds check.",
                words.name(address)
            ),
            Step::Check(branch, routine) => format!(
                "{} If it fails, {} stops the program; otherwise the code goes on in {}.",
                why_checked(routine),
                target(branch, 0),
                target(branch, 1)
            ),
            Step::NoCheck(Routine::TrapBounds) => {
                "The index is a constant that lies inside the array, so it needs no bounds check.".into()
            }
            Step::NoCheck(_) => "The divisor is a constant other than 0 and -1, so the division cannot fail, \
                 and needs no check."
                .into(),
            Step::Trap(end) => format!(
                "If the assertion fails, {} calls the runtime, which stops the program.",
                words.block(module.block_of(end))
            ),
            Step::Return(ret) if module[ret].operands.is_empty() => {
                "`ret` ends the block, and returns to the caller.".into()
            }
            Step::Return(ret) if module.type_of(module[ret].operands[0]) == Type::I32 => {
                format!("`ret` ends @main, and gives {} as the program's exit status.", operand(ret, 0))
            }
            Step::Return(ret) => {
                format!("`ret` ends the block, and returns {} to the caller.", operand(ret, 0))
            }
            Step::Ended => {
                let events = words.recording.events_of(&PASS).unwrap_or_default();
                (STORY.summary)(words, Tally(&words.recording.events()[events]))
            }
        }
    }
}

/// A piece of the source, on one short line.
pub fn excerpt(source: &Source, span: Span) -> String {
    let text = source.text().get(span.bytes()).unwrap_or_default();
    let words = Vec::from_iter(text.split_whitespace().take(MAX_EXCERPT));
    source::cut(&words.join(" "), MAX_EXCERPT)
}

fn tell_translated(words: &Words<'_>) -> String {
    let translator = match words.module.language {
        Some(Language::Rust) => "rustc",
        Some(Language::Bril) => "The front end",
        _ => "clang",
    };
    format!(
        "{translator} has translated the source into this IR, which is not optimized yet. Select an instruction \
         to see the line that it comes from."
    )
}

fn tell_slot(quoted: &str, slot: &str, purpose: Purpose) -> String {
    match purpose {
        Purpose::Parameter => format!(
            "The parameter {quoted} is treated like any variable: `alloca` gives it a slot on the stack, whose \
             address is {slot}."
        ),
        Purpose::Variable => format!(
            "The variable {quoted} gets a slot on the stack, whose address is {slot}. Each `alloca` goes in the \
             entry block, so that it runs only once."
        ),
        Purpose::Result => format!(
            "The value of {quoted} depends on the path taken. So it gets the slot {slot}, in which each path \
             stores its own value."
        ),
        Purpose::Temporary => {
            format!(
                "The value of {quoted} must be in memory of its own, so it gets the slot {slot}."
            )
        }
        Purpose::Index => {
            format!(
                "The loop needs an index that the source does not name. It gets the slot {slot}."
            )
        }
    }
}

fn tell_call(words: &Words<'_>, quoted: &str, call: Inst) -> String {
    let (module, data) = (words.module, &words.module[call]);
    let callee = data.callee().map_or(String::new(), |callee| words.name(callee));
    let returns_in_memory = matches!(&data.op, Op::Call(it) if it.arguments.iter().any(|it| it.struct_return.is_some()));
    if module.intrinsic_called(call).is_some() {
        format!(
            "{quoted} becomes a call of {callee}, which is a promise to the optimizer, and not a check."
        )
    } else if Routine::called_by(module, call).is_some() {
        format!(
            "{quoted} becomes a call of the runtime. Its argument is the line, for an error message."
        )
    } else if returns_in_memory {
        format!(
            "{quoted} becomes a call of {callee}, which writes its result to {}: a hidden first argument.",
            words.name(data.operands[0])
        )
    } else if data.ty == Type::Void {
        format!("{quoted} becomes a call of {callee}.")
    } else {
        format!("{quoted} becomes a call of {callee}, whose result is {}.", words.name(call))
    }
}

fn tell_blocks(words: &Words<'_>, construct: Construct, blocks: &[Block]) -> String {
    let names = Vec::from_iter(blocks.iter().map(|&block| words.block(block)));
    match (construct, &names[..]) {
        (Construct::If, [then, otherwise, end]) => format!(
            "This `if` needs three basic blocks: {then} for a true condition, {otherwise} for a false one, and \
             the join point {end}, where the two paths meet."
        ),
        (Construct::If, [then, end]) => format!(
            "This `if` has no `else`, so it needs two basic blocks: {then} for a true condition, and the join \
             point {end}, where a false one leads directly."
        ),
        (Construct::ElseIf, _) => format!(
            "`else if` is another test, in the block for the false condition before it. It needs {}, and shares \
             the join point.",
            list(names)
        ),
        (Construct::While, [test, body, end]) => format!(
            "A `while` loop needs three basic blocks: its header {test} for the condition, {body} for the body, \
             and {end} for the code after the loop."
        ),
        (Construct::Endless, [body, end]) => format!(
            "`while true` needs no test. It gets {body} for the body, and {end}, which only a `break` can reach."
        ),
        (Construct::For, [test, body, end]) => format!(
            "A `for` loop needs three basic blocks: its header {test} for the test, {body} for the body and the \
             increment, and {end} for the code after the loop."
        ),
        (Construct::Fill, _) => {
            format!(
                "A loop stores the value in each element of the array. It needs {}.",
                list(names)
            )
        }
        (Construct::And, [right]) => format!(
            "`&&` evaluates its right side only if its left side is true. That is short-circuit evaluation, and \
             so the right side gets a block of its own, {right}."
        ),
        (Construct::Or, [right]) => format!(
            "`||` evaluates its right side only if its left side is false. That is short-circuit evaluation, and \
             so the right side gets a block of its own, {right}."
        ),
        (Construct::Logic, [yes, no, end]) => format!(
            "Here the condition's value is needed. Its branches will lead to {yes} or {no}, which store true or \
             false, and then meet in {end}."
        ),
        (Construct::Assert, [trap, holds]) => format!(
            "`assert` is a run-time check. It needs {trap} for a false condition, and {holds} for the code after it."
        ),
        _ => format!(
            "A `match` needs a basic block for each of its {}, and the join point {}.",
            count(names.len() - 1, "arm"),
            names[names.len() - 1]
        ),
    }
}

fn tell_jump(why: Jump, target: &str) -> String {
    match why {
        Jump::Join => format!("This path is complete, so it jumps to the join point, {target}."),
        Jump::IntoLoop => format!(
            "Control never falls from one basic block into the next, so a jump enters the loop at {target}."
        ),
        Jump::Back => {
            format!("The body ends with a jump to {target}. That is the loop's back edge.")
        }
        Jump::Onward => {
            format!("The body ends with a jump to {target}, where `continue` leads too.")
        }
        Jump::Break => format!("`break` is a jump to {target}, the block after the loop."),
        Jump::Continue => {
            format!("`continue` is a jump to {target}, which leads to the next iteration.")
        }
    }
}

fn why_checked(routine: Routine) -> &'static str {
    match routine {
        Routine::TrapBounds => {
            "A bounds check compares the index with the length. Read as unsigned, a negative index is too large, \
             so one comparison is enough."
        }
        Routine::TrapDivide => {
            "In the IR, a division by zero is undefined behaviour, so a check tests the divisor first."
        }
        _ => {
            "Dividing the least `int` by -1 would overflow, so a check tests for those two values first."
        }
    }
}
