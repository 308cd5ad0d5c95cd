//! The rows of one function, in IR or in assembly, and the site that each stands for.

use phistep_interp::stepping::Site;
use phistep_ir::printer::{Detail, Printer};
use phistep_ir::{Func, Spot};
use phistep_steps::pane::Row;
use phistep_x86::allocate::Assembly;

use crate::Runnable;
use crate::places::Places;

pub enum Listing<'a> {
    Ir { runnable: &'a Runnable, printer: Box<Printer<'a>>, spots: Vec<Spot> },
    Assembly { assembly: &'a Assembly, positions: &'a [Option<u32>] },
}

impl<'a> Listing<'a> {
    pub fn of(runnable: &'a Runnable, places: &'a Places, func: Func) -> Listing<'a> {
        if let Some(map) = runnable.maps.iter().position(|map| map.func == func) {
            return Listing::Assembly {
                assembly: &runnable.maps[map].assembly,
                positions: places.positions(map),
            };
        }
        let (module, mut spots) = (runnable.module(), vec![Spot::Func(func)]);
        spots.extend(module.params(func).iter().map(|&param| Spot::Param(param)));
        for block in module.blocks(func) {
            spots.push(Spot::Block(block));
            spots.extend(module.insts(block).map(Spot::Inst));
        }
        Listing::Ir { runnable, printer: Box::new(runnable.printer(Detail::Brief)), spots }
    }

    pub fn len(&self) -> usize {
        match self {
            Listing::Ir { spots, .. } => spots.len(),
            Listing::Assembly { positions, .. } => positions.len(),
        }
    }

    pub fn row(&self, position: usize) -> Row {
        let (runnable, printer, spot) = match self {
            Listing::Assembly { assembly, .. } => return assembly.row(&assembly.shown[position]),
            Listing::Ir { runnable, printer, spots } => (runnable, printer, spots[position]),
        };
        let (text, line) = match spot {
            Spot::Func(func) => (printer.declaration(func).to_string(), None),
            Spot::Block(block) => (format!("{}:", printer.label(block)), None),
            Spot::Inst(inst) => {
                let predicate =
                    runnable.facts.as_ref().and_then(|facts| facts.predicate(printer, inst));
                let predicate = predicate.map_or(String::new(), |test| format!(" ({test})"));
                let line = runnable.source().line_of(runnable.module()[inst].span);
                (format!("  {}{predicate}", printer.instruction(inst)), line)
            }
            Spot::Param(param) => (format!("  {} (parameter)", printer.value(param)), None),
            Spot::Global(global) => (printer.global(global).to_string(), None),
        };
        Row::new(text).about(spot).on_line(line)
    }

    /// The step that runs a row. For a label, that is the first step after it.
    pub fn site(&self, position: usize) -> Option<Site> {
        let (module, spot) = match self {
            Listing::Assembly { positions, .. } => {
                return positions
                    .get(position..)?
                    .iter()
                    .flatten()
                    .next()
                    .map(|&it| Site::Instruction(it));
            }
            Listing::Ir { runnable, spots, .. } => (runnable.module(), *spots.get(position)?),
        };
        Some(match spot {
            Spot::Block(_) => return self.site(position + 1),
            Spot::Inst(phi) if module[phi].is_phi() => Site::Phis(module.block_of(phi)),
            Spot::Inst(inst) => Site::Executed(inst),
            _ => Site::Entered(spot.function(module)?),
        })
    }

    /// The site of a row that is an instruction, or the function's signature.
    pub fn own_site(&self, position: usize) -> Option<Site> {
        match self {
            Listing::Assembly { positions, .. } => positions[position].map(Site::Instruction),
            Listing::Ir { spots, .. }
                if matches!(spots[position], Spot::Block(_) | Spot::Param(_)) =>
            {
                None
            }
            Listing::Ir { .. } => self.site(position),
        }
    }

    /// The first row that a step is about.
    pub fn find(&self, site: Site) -> Option<usize> {
        match site {
            Site::Entered(_) => Some(0),
            Site::Resumed(call) => self.find(Site::Executed(call)),
            _ => (0..self.len()).find(|&position| self.own_site(position) == Some(site)),
        }
    }
}
