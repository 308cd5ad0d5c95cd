// Collections, iterators, traits, formatting, 128-bit numbers, and a panic that is caught.
use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

static SEEN: AtomicUsize = AtomicUsize::new(0);

enum Shape {
    Square(u32),
    Circle { radius: f64 },
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Shape::Square(side) => write!(out, "square of {}", side * side),
            Shape::Circle { radius } => write!(out, "circle of {}", (radius * radius * 3.14) as u8),
        }
    }
}

fn factorial(n: u32) -> u128 {
    (1..=u128::from(n)).product()
}

fn größe(words: &[&str], index: usize) -> usize {
    let verbose = false;
    if verbose {
        println!("looking at {index}");
    }
    SEEN.fetch_add(1, Ordering::Relaxed);
    words[index].len()
}

fn main() {
    let words: Vec<&str> = "the quick fox and the lazy dog and the cat".split(' ').collect();
    let mut counts = BTreeMap::new();
    for word in &words {
        *counts.entry(word.to_uppercase()).or_insert(0) += 1;
    }
    let lengths: HashSet<usize> = (0..words.len()).map(|index| größe(&words, index)).collect();
    println!("{counts:?} {} {}", lengths.len(), factorial(30));
    let shapes: [Box<dyn fmt::Display>; 2] = [Box::new(Shape::Square(7)), Box::new(Shape::Circle { radius: 20.0 })];
    for shape in &shapes {
        println!("{shape}");
    }
    std::panic::set_hook(Box::new(|_| {}));
    let outcome = std::panic::catch_unwind(|| größe(&words, 99));
    println!("{} {}", outcome.is_err(), SEEN.load(Ordering::Relaxed));
}
