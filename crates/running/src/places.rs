//! Where each site of a run is: in which function, on which line of the source, and on which row of the assembly.

use phistep_interp::stepping::{Process, Site};
use phistep_ir::ids::Id;
use phistep_ir::{Func, Op, Span, Spot};
use rustc_hash::FxHashMap;

use crate::Runnable;

#[derive(Clone)]
pub struct Places {
    /// For each instruction's [`number`], its line in the program's own file. A search reads this at each step.
    lines: Vec<Option<usize>>,
    /// For the position of each x86 instruction of the program's own, where it is listed.
    listed: Vec<Option<Listed>>,
    /// For each function's map and each of its rows, the position of the instruction there.
    positions: Vec<Vec<Option<u32>>>,
}

#[derive(Clone, Copy)]
pub struct Listed {
    /// The position of the function in [`Runnable::maps`].
    pub map: usize,
    pub row: usize,
}

/// The number of the instruction that a step executes, whether in the IR or in assembly.
pub fn number(site: Site) -> Option<usize> {
    match site {
        Site::Executed(inst) => Some(inst.index()),
        Site::Instruction(position) => Some(position as usize),
        _ => None,
    }
}

impl Places {
    pub fn new(runnable: &Runnable, process: &Process) -> Places {
        let module = runnable.module();
        let mut places = Places { lines: Vec::new(), listed: Vec::new(), positions: Vec::new() };
        let sites = match process.simulated() {
            Some(simulated) => {
                places.list(runnable, simulated.offsets());
                Vec::from_iter((0..places.listed.len() as u32).map(Site::Instruction))
            }
            None => {
                let insts = module.definitions().flat_map(|func| module.insts_of(func));
                insts.filter(|&inst| !module[inst].is_phi()).map(Site::Executed).collect()
            }
        };
        for site in sites {
            // A slot is reserved at the start of each call, even if the line that declares it is never reached.
            let is_slot = matches!(site, Site::Executed(inst) if matches!(module[inst].op, Op::Alloca { .. }));
            let span = places.span(runnable, site).filter(|_| !is_slot);
            let line = span.and_then(|span| runnable.source().line_of(span));
            let number = number(site).expect("it is an instruction");
            places.lines.resize(places.lines.len().max(number + 1), None);
            places.lines[number] = line;
        }
        places
    }

    /// Matches the simulator's instructions with the back end's lines, by their offsets in the text.
    fn list(&mut self, runnable: &Runnable, offsets: impl Iterator<Item = Option<usize>>) {
        let mut by_offset = FxHashMap::default();
        for (map, function) in runnable.maps.iter().enumerate() {
            for (row, line) in function.assembly.shown.iter().enumerate() {
                by_offset.insert(function.offset + line.bytes.start, Listed { map, row });
            }
            self.positions.push(vec![None; function.assembly.shown.len()]);
        }
        for (offset, position) in offsets.zip(0..) {
            let listed = offset.and_then(|offset| by_offset.get(&offset).copied());
            if let Some(Listed { map, row }) = listed {
                self.positions[map][row] = Some(position);
            }
            self.listed.push(listed);
        }
    }

    /// `None` for an instruction of the runtime or the library.
    pub fn listed(&self, position: usize) -> Option<Listed> {
        *self.listed.get(position)?
    }

    /// The position of the instruction on each row of a function's assembly.
    pub fn positions(&self, map: usize) -> &[Option<u32>] {
        &self.positions[map]
    }

    pub fn function(&self, runnable: &Runnable, site: Site) -> Func {
        let (module, main) = (runnable.module(), runnable.program.main);
        match site {
            Site::Entered(func) => func,
            Site::Executed(inst) | Site::Resumed(inst) => module.function_around(inst),
            Site::Phis(block) => module.function_of(block),
            Site::Instruction(position) => {
                self.listed(position as usize).map_or(main, |it| runnable.maps[it.map].func)
            }
            Site::Exited => main,
        }
    }

    pub fn span(&self, runnable: &Runnable, site: Site) -> Option<Span> {
        let module = runnable.module();
        Some(match site {
            Site::Entered(func) => module[func].span,
            Site::Executed(inst) | Site::Resumed(inst) => module[inst].span,
            Site::Phis(block) => Spot::Block(block).span(module),
            Site::Instruction(position) => {
                let Listed { map, row } = self.listed(position as usize)?;
                let map = &runnable.maps[map];
                let origin =
                    map.assembly.shown[row].position.and_then(|it| map.code.insts[it].origin);
                origin.map_or(module[map.func].span, |inst| module[inst].span)
            }
            Site::Exited => return None,
        })
    }

    /// The line of the instruction with this [`number`].
    pub fn line(&self, number: usize) -> Option<usize> {
        *self.lines.get(number)?
    }

    pub fn instruction_count(&self) -> usize {
        self.lines.len()
    }
}
