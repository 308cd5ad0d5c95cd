//! Machine code as the stepper shows it.

use phistep_ir::ids::Id;
use phistep_ir::printer::{Printer, commas};

use super::{Address, Base, Callee, Code, Label, MachineInst, Operand, Operation, Temp, Test};

impl Code {
    /// The name of the value that the temporary holds, or else its number.
    pub fn temp_name(&self, printer: &Printer<'_>, temp: Temp) -> String {
        match (self.temps[temp].variable, self.temps[temp].value) {
            (Some(slot), _) => phistep_analysis::slots::variable_name(printer.module, slot),
            (_, Some(value)) => printer.value(value).to_string(),
            (None, None) => format!("t{}", temp.index()),
        }
    }

    fn label_name(&self, printer: &Printer<'_>, label: Label) -> String {
        let info = self.labels[label];
        let block = printer.label(info.block);
        if info.starts_block { block.to_string() } else { format!("L{}", label.index()) }
    }

    /// One instruction, with `name` to spell each temporary.
    pub fn show(
        &self,
        printer: &Printer<'_>,
        inst: &MachineInst,
        name: &dyn Fn(Temp) -> String,
    ) -> String {
        let inputs: Vec<String> =
            inst.inputs.iter().map(|&input| self.show_operand(printer, input, name)).collect();
        let label = |label| self.label_name(printer, label);
        let test = |test| match test {
            Test::Compare(how, _) => format!("{} {} {}", inputs[0], how.symbol(), inputs[1]),
            Test::Float(how, _) => format!("fcmp {how} {}, {}", inputs[0], inputs[1]),
            Test::Mask(how, _) => format!("({} & {}) {} 0", inputs[0], inputs[1], how.symbol()),
        };
        let operation = match &inst.op {
            Operation::Label(here) => return format!("{}:", label(*here)),
            Operation::Receive(registers) => commas(registers),
            Operation::Copy => commas(&inputs),
            Operation::SquareRoot(_) => format!("sqrt {}", inputs[0]),
            Operation::Arithmetic(op, _) | Operation::FloatBits(op) => {
                format!("{op} {}", commas(&inputs))
            }
            Operation::MultiplyHigh { signed } => {
                format!("{}mulhigh {}", if *signed { 's' } else { 'u' }, commas(&inputs))
            }
            Operation::WithCarry(op) => {
                format!("{op} {}, with carry {} <u {}", commas(&inputs[2..]), inputs[0], inputs[1])
            }
            Operation::FloatArithmetic(op, _) => format!("{op} {}", commas(&inputs)),
            Operation::Rotate { leftward, .. } => {
                format!("{} {}", if *leftward { "rol" } else { "ror" }, commas(&inputs))
            }
            Operation::Bits(op, _) => format!("{op} {}", inputs[0]),
            Operation::Sum(_) => format!("lea {}", inputs[0]),
            Operation::Extend { signed, from, .. } => {
                format!("{}ext{from} {}", if *signed { 's' } else { 'z' }, inputs[0])
            }
            Operation::Load(_) => format!("load [{}]", inputs[0]),
            Operation::Store(_) => format!("store [{}], {}", inputs[0], inputs[1]),
            Operation::Update(op, _) => format!("{op} [{}], {}", inputs[0], inputs[1]),
            Operation::CopySixteen => {
                format!("copy 16 bytes to [{}] from [{}]", inputs[0], inputs[1])
            }
            Operation::Exchange(_) => format!("exchange [{}], {}", inputs[0], inputs[1]),
            Operation::ExchangeAdd(_) => format!("exchange and add [{}], {}", inputs[0], inputs[1]),
            Operation::CompareExchange(_) => {
                format!("exchange [{}], {} if {}", inputs[0], inputs[2], inputs[1])
            }
            Operation::Packed(packed) => {
                let immediate = packed.immediate.iter().map(u8::to_string);
                format!("{} {}", packed.name, commas(inputs.iter().cloned().chain(immediate)))
            }
            Operation::PackedConstant(words) => {
                format!("<{}>", commas(words.iter().map(|word| format!("{word:#x}"))))
            }
            Operation::Fence => "fence".into(),
            Operation::ThreadLocal(symbol) => format!("this thread's {}", printer.value(*symbol)),
            Operation::JumpTo(_) => format!("jump to {}", inputs[0]),
            Operation::Set(it) => test(*it),
            Operation::Select(it) => format!("{} ? {} : {}", test(*it), inputs[2], inputs[3]),
            Operation::FloatSet(comparison, _) => format!("fcmp {comparison} {}", commas(&inputs)),
            Operation::Convert { to, .. } => {
                format!("convert {} to {}", inputs[0], printer.ty(*to))
            }
            Operation::Call(call) | Operation::TailCall(call) => {
                let callee = match call.callee {
                    Callee::Symbol(symbol) => printer.value(symbol).to_string(),
                    Callee::Library(name) => name.into(),
                    Callee::Indirect => inputs[inputs.len() - 1].clone(),
                };
                let word = if let Operation::Call(_) = inst.op { "call" } else { "tail call" };
                format!("{word} {callee}({})", commas(&inputs[..call.arguments.len()]))
            }
            Operation::GrowStack { .. } => format!("grow stack by {}", inputs[0]),
            Operation::SaveStack => "rsp".into(),
            Operation::RestoreStack => format!("rsp = {}", inputs[0]),
            Operation::SaveArguments(_) => "save the argument registers".into(),
            Operation::Jump(target) => format!("jump {}", label(*target)),
            Operation::Branch(it, if_true, if_false) => {
                format!("if {}: {}, else {}", test(*it), label(*if_true), label(*if_false))
            }
            Operation::JumpTable(targets) => {
                format!("jump [{}][{}]", commas(targets.iter().map(|&it| label(it))), inputs[0])
            }
            Operation::Return(_) => format!("ret {}", commas(&inputs)).trim_end().into(),
            Operation::Unreachable => "unreachable".into(),
        };
        if inst.results.is_empty() {
            operation
        } else {
            format!("{} = {operation}", commas(inst.results.iter().map(|&it| name(it))))
        }
    }

    fn show_operand(
        &self,
        printer: &Printer<'_>,
        operand: Operand,
        name: &dyn Fn(Temp) -> String,
    ) -> String {
        let Address { base, index, displacement } = match operand {
            Operand::Temp(temp) => return name(temp),
            Operand::Immediate(bits) => return bits.to_string(),
            Operand::Address(address) => address,
            Operand::Memory(address) => {
                return format!(
                    "[{}]",
                    self.show_operand(printer, Operand::Address(address), name)
                );
            }
        };
        let base = match base {
            Base::Temp(temp) => name(temp),
            Base::Slot(slot) => self.slots[slot]
                .value
                .map_or("frame".into(), |value| printer.value(value).to_string()),
            Base::Symbol(symbol) => printer.value(symbol).to_string(),
            Base::Block(block) => printer.label(block).to_string(),
            Base::Incoming => "incoming".into(),
            Base::Outgoing => "outgoing".into(),
        };
        let index = index.map_or(String::new(), |(temp, scale)| format!("+{}*{scale}", name(temp)));
        if displacement == 0 {
            format!("{base}{index}")
        } else {
            format!("{base}{index}{displacement:+}")
        }
    }
}
