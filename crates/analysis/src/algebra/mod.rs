//! Finds the algebraic rule that fits an instruction, and what the rule would make of it.
//!
//! A rule's pattern is a small tree. It is laid over the instruction and the instructions that make its
//! operands, and each letter is bound to the value under it. Nothing is edited here, so a cost model
//! can ask too, with constants that it only supposes.
//!
//! McKeeman, "Peephole Optimization", 1965. The tests follow Lopes, Menendez, Nagarakatte and Regehr,
//! "Provably Correct Peephole Optimizations with Alive", 2015, but try every number in place of a proof.

mod formula;
mod rules;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use phistep_ir::{CastOp, Constant, Inst, Int, Module, Op, Type, Value, evaluate};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use self::formula::{Formula, LETTERS, Measure, Operator};
use self::rules::RULES;
pub use self::rules::Rule;
use crate::KnownBits;

/// A rule's result, with the letters filled in and the constants worked out.
pub enum Term {
    Value(Value),
    Int(Int),
    Apply(Op, Type, Vec<Term>),
}

/// `known` gives the constant that a value is, or is supposed to be.
pub fn simplify(
    module: &Module,
    inst: Inst,
    known: &dyn Fn(Value) -> Option<Int>,
) -> Option<(&'static Rule, Term)> {
    static BY_ROOT: LazyLock<FxHashMap<Operator, Vec<&Rule>>> = LazyLock::new(|| {
        let mut by_root: FxHashMap<Operator, Vec<&Rule>> = FxHashMap::default();
        for rule in RULES.iter() {
            if let Formula::Apply(root, ..) = rule.pattern {
                by_root.entry(root).or_default().push(rule);
            }
        }
        by_root
    });
    let rules = BY_ROOT.get(&Operator::of(&module[inst].op)?.0)?;
    rules.iter().find_map(|&rule| Some((rule, rule.apply(module, inst, known)?)))
}

impl Rule {
    fn apply(
        &self,
        module: &Module,
        root: Inst,
        known: &dyn Fn(Value) -> Option<Int>,
    ) -> Option<Term> {
        let matcher = Matcher { module, rule: self, root, known };
        matcher.lay(smallvec![(&self.pattern, root.into())], Found::default())
    }
}

struct Matcher<'a> {
    module: &'a Module,
    rule: &'a Rule,
    root: Inst,
    known: &'a dyn Fn(Value) -> Option<Int>,
}

#[derive(Clone, Copy, Default)]
struct Found {
    letters: [Option<Value>; LETTERS.len()],
    inside: Inside,
}

/// What becomes of the instructions inside the pattern, once its root is gone.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Inside {
    #[default]
    Goes,
    /// One has another use.
    Stays,
    /// And it is in another block, or goes round a loop. To reach past it would hold a register for long.
    StaysFarOff,
}

/// The parts of the pattern that have yet to be laid over their values.
type Pending<'a> = SmallVec<[(&'a Formula, Value); 4]>;

impl<'a> Matcher<'a> {
    fn lay(&self, mut pending: Pending<'a>, mut found: Found) -> Option<Term> {
        while let Some((formula, value)) = pending.pop() {
            let fits = match *formula {
                Formula::Number(number) => {
                    (self.known)(value).is_some_and(|int| int == Int::wrapping(int.width(), number))
                }
                Formula::Constant(_) if (self.known)(value).is_none() => false,
                Formula::Constant(letter) | Formula::Variable(letter) => {
                    *found.letters[letter].get_or_insert(value) == value
                }
                Formula::Apply(operator, flags, ref parts) => {
                    let data = self.module.definition(value)?;
                    let (own, own_flags) = Operator::of(&data.op)?;
                    if own != operator || !own_flags.is_superset(flags) {
                        return None;
                    }
                    found.inside = found.inside.max(self.fate_of(value));
                    if commutes(operator, parts) {
                        let mut swapped = pending.clone();
                        swapped.extend(parts.iter().zip(data.operands.iter().copied().rev()));
                        if let Some(term) = self.lay(swapped, found) {
                            return Some(term);
                        }
                    }
                    pending.extend(parts.iter().zip(data.operands.iter().copied()));
                    true
                }
                Formula::Measure(..) => unreachable!("a pattern measures nothing"),
            };
            if !fits {
                return None;
            }
        }
        self.result(&found)
    }

    fn fate_of(&self, value: Value) -> Inside {
        let module = self.module;
        match value {
            Value::Inst(inst) if inst != self.root && module.has_several_uses(inst) => {
                let is_near =
                    module.block_of(inst) == module.block_of(self.root) && !module.feeds_phi(inst);
                if is_near { Inside::Stays } else { Inside::StaysFarOff }
            }
            _ => Inside::Goes,
        }
    }

    fn result(&self, found: &Found) -> Option<Term> {
        if let Some(condition) = &self.rule.condition
            && self.build(condition, Type::BOOL, found)?.as_int()?.is_zero()
        {
            return None;
        }
        let term = self.build(&self.rule.result, self.module[self.root].ty, found)?;
        // If the inside stays, only the root goes, and no more than one instruction may take its place.
        // A new comparison would keep both the inside and its operands in registers.
        let allowed = match &term {
            Term::Value(_) | Term::Int(_) | Term::Apply(Op::Cast(..), ..) if term.size() <= 1 => {
                Inside::StaysFarOff
            }
            Term::Apply(op, ..) if term.size() == 1 && !matches!(op, Op::Compare(_)) => {
                Inside::Stays
            }
            _ => Inside::Goes,
        };
        (found.inside <= allowed).then_some(term)
    }

    /// `None` if the formula cannot have this type, or has no value.
    fn build(&self, formula: &Formula, ty: Type, found: &Found) -> Option<Term> {
        match *formula {
            Formula::Number(number) => Some(Term::Int(Int::wrapping(ty.int_width()?, number))),
            Formula::Variable(letter) | Formula::Constant(letter) => {
                let value = found.letters[letter].filter(|&it| self.module.type_of(it) == ty)?;
                Some((self.known)(value).map_or(Term::Value(value), Term::Int))
            }
            Formula::Measure(measure, ref of) => {
                let width = ty.int_width()?;
                let number = match (measure, self.build(of, ty, found)?) {
                    (Measure::Last, _) => u128::from(width - 1),
                    (Measure::Bits, Term::Value(value)) => !KnownBits::of(self.module, value).zeros,
                    (Measure::Bits, Term::Int(int)) => int.unsigned(),
                    (Measure::Log2, Term::Int(int)) if int.unsigned().is_power_of_two() => {
                        int.trailing_zeros().into()
                    }
                    _ => return None,
                };
                Some(Term::Int(Int::new(width, number)))
            }
            Formula::Apply(operator, flags, ref parts) => {
                let (op, mut terms) = (&operator.with(flags), Vec::new());
                for (position, part) in parts.iter().enumerate() {
                    let part_type = match op {
                        Op::Select if position == 0 => Type::BOOL,
                        Op::Select | Op::Binary(..) => ty,
                        _ => self.operand_type(op, parts, ty, found)?,
                    };
                    terms.push(self.build(part, part_type, found)?);
                }
                self.fold(op, ty, terms)
            }
        }
    }

    /// For a comparison or a cast, whose operands do not have its own type.
    fn operand_type(&self, op: &Op, parts: &[Formula], ty: Type, found: &Found) -> Option<Type> {
        let stated = parts.iter().find_map(|part| self.stated_type(part, found));
        let Op::Cast(cast, _) = op else {
            return (ty == Type::BOOL).then_some(stated.unwrap_or(self.module[self.root].ty));
        };
        // A cast of a cast goes by way of the type of `x`.
        let from = stated.or(self.stated_type(&Formula::Variable(0), found))?;
        let fits =
            if *cast == CastOp::Trunc { from.bits() > ty.bits() } else { from.bits() < ty.bits() };
        (fits && ty.int_width().is_some()).then_some(from)
    }

    /// The type that a formula's letters give it.
    fn stated_type(&self, formula: &Formula, found: &Found) -> Option<Type> {
        match formula {
            Formula::Variable(letter) | Formula::Constant(letter) => {
                Some(self.module.type_of(found.letters[*letter]?))
            }
            Formula::Measure(_, of) => self.stated_type(of, found),
            Formula::Apply(Operator::Binary(_), _, parts) => {
                parts.iter().find_map(|part| self.stated_type(part, found))
            }
            _ => None,
        }
    }

    fn fold(&self, op: &Op, ty: Type, terms: Vec<Term>) -> Option<Term> {
        let int = match (op, &terms[..]) {
            (&Op::Binary(op, _), &[Term::Int(left), Term::Int(right)]) => {
                evaluate::binary(op, left, right)?
            }
            (&Op::Compare(test), &[Term::Int(left), Term::Int(right)]) => {
                Int::from_bool(evaluate::compare(test, left, right))
            }
            (&Op::Cast(op, _), &[Term::Int(int)]) => {
                evaluate::cast(self.module.types(), op, Constant::Int(int), ty)?.as_int()?
            }
            _ => return Some(Term::Apply(op.clone(), ty, terms)),
        };
        Some(Term::Int(int))
    }
}

impl Term {
    /// In instructions.
    fn size(&self) -> usize {
        let Term::Apply(_, _, parts) = self else { return 0 };
        1 + parts.iter().map(Term::size).sum::<usize>()
    }

    pub fn as_int(&self) -> Option<Int> {
        if let Term::Int(int) = *self { Some(int) } else { None }
    }
}

/// Whether the operands are to be tried both ways round. Constants have their place already.
fn commutes(operator: Operator, parts: &[Formula]) -> bool {
    matches!(operator, Operator::Binary(op) if op.is_commutative())
        && !parts.iter().any(|part| matches!(part, Formula::Constant(_) | Formula::Number(_)))
}
