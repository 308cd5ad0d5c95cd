//! Loop-invariant formulas, such as `4 * n + a - 1`, in a canonical form: a sum of products. Two formulas that differ
//! by a constant then have the same terms. The arithmetic wraps around, as the machine's does.

use phistep_ir::{Int, Signedness, Value};

/// The limit on the factors in all the terms of a product, which could otherwise double with each instruction.
const MAX_FACTORS: usize = 24;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Polynomial {
    width: u8,
    /// Sorted by their factors. No coefficient is 0.
    terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term {
    /// Sorted. The constant term has none.
    pub factors: Vec<Factor>,
    coefficient: u128,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Factor {
    /// An integer or an address, truncated to the polynomial's width.
    Value(Value),
    /// A narrower formula, extended to the polynomial's width.
    Extended(Polynomial, Signedness),
}

impl Polynomial {
    pub fn zero(width: u8) -> Polynomial {
        Polynomial { width, terms: Vec::new() }
    }

    pub fn constant(int: Int) -> Polynomial {
        let mut constant = Polynomial::zero(int.width());
        constant.add_term(&[], int.unsigned());
        constant
    }

    pub fn value(value: Value, width: u8) -> Polynomial {
        Polynomial::factor(Factor::Value(value), width)
    }

    fn factor(factor: Factor, width: u8) -> Polynomial {
        Polynomial { width, terms: vec![Term { factors: vec![factor], coefficient: 1 }] }
    }

    pub fn width(&self) -> u8 {
        self.width
    }

    /// Each product with its coefficient. The constant term comes last.
    pub fn terms(&self) -> impl Iterator<Item = (&[Factor], Int)> {
        let (constant, rest) = self.terms.split_at(usize::from(!self.constant_term().is_zero()));
        let terms = rest.iter().chain(constant);
        terms.map(|it| (&it.factors[..], Int::new(self.width, it.coefficient)))
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn constant_term(&self) -> Int {
        let term = self.terms.first().filter(|it| it.factors.is_empty());
        Int::new(self.width, term.map_or(0, |it| it.coefficient))
    }

    pub fn as_constant(&self) -> Option<Int> {
        self.terms.iter().all(|it| it.factors.is_empty()).then(|| self.constant_term())
    }

    pub fn mentions(&self, value: Value) -> bool {
        self.terms.iter().flat_map(|it| &it.factors).any(|factor| match factor {
            Factor::Value(own) => *own == value,
            Factor::Extended(narrow, _) => narrow.mentions(value),
        })
    }

    pub fn plus(mut self, other: &Polynomial) -> Polynomial {
        for term in &other.terms {
            self.add_term(&term.factors, term.coefficient);
        }
        self
    }

    pub fn minus(mut self, other: &Polynomial) -> Polynomial {
        for term in &other.terms {
            self.add_term(&term.factors, term.coefficient.wrapping_neg());
        }
        self
    }

    /// Returns `None` if the product would be too long.
    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let mut product = Polynomial::zero(self.width);
        for left in &self.terms {
            for right in &other.terms {
                let mut factors = [&left.factors[..], &right.factors].concat();
                factors.sort();
                product.add_term(&factors, left.coefficient.wrapping_mul(right.coefficient));
            }
        }
        (product.length() <= MAX_FACTORS).then_some(product)
    }

    pub fn extended(self, reading: Signedness, width: u8) -> Polynomial {
        match self.as_constant() {
            Some(int) => Polynomial::constant(Int::wrapping(width, int.read(reading))),
            None => Polynomial::factor(Factor::Extended(self, reading), width),
        }
    }

    /// Replaces each value with the formula that `replacement` gives for it, at the width that is asked for.
    pub fn substitute(
        &self,
        replacement: &mut dyn FnMut(Value, u8) -> Polynomial,
    ) -> Option<Polynomial> {
        let mut sum = Polynomial::zero(self.width);
        for (factors, coefficient) in self.terms() {
            let mut product = Polynomial::constant(coefficient);
            for factor in factors {
                product = product.times(&match factor {
                    Factor::Value(value) => replacement(*value, self.width),
                    Factor::Extended(narrow, reading) => {
                        narrow.substitute(replacement)?.extended(*reading, self.width)
                    }
                })?;
            }
            sum = sum.plus(&product);
        }
        Some(sum)
    }

    fn length(&self) -> usize {
        let length = |factor: &Factor| match factor {
            Factor::Value(_) => 1,
            Factor::Extended(narrow, _) => narrow.length(),
        };
        self.terms.iter().flat_map(|it| &it.factors).map(length).sum()
    }

    fn add_term(&mut self, factors: &[Factor], coefficient: u128) {
        let found = self.terms.binary_search_by(|it| it.factors[..].cmp(factors));
        let position = found.unwrap_or_else(|position| {
            self.terms.insert(position, Term { factors: factors.to_vec(), coefficient: 0 });
            position
        });
        let sum = self.terms[position].coefficient.wrapping_add(coefficient);
        self.terms[position].coefficient = sum & Int::mask(self.width);
        if self.terms[position].coefficient == 0 {
            self.terms.remove(position);
        }
    }
}
