//! The wording of the reasons that alias analysis gives, for every pass that quotes them.

use phistep_analysis::alias::{Doubt, Proof};
use phistep_ir::{Inst, TagTypeId, TypeTag, demangled, printable};
use phistep_steps::Words;

/// The instruction that came closest to preventing a change, and why it does not.
#[derive(Clone, Copy)]
pub struct Cleared {
    pub inst: Inst,
    pub proof: Proof,
}

impl Cleared {
    /// Keeps in `best` the proof that is most worth quoting.
    pub fn note(best: &mut Option<Cleared>, inst: Inst, proof: Proof) {
        let known = best.map_or(Proof::NoAccess, |it| it.proof);
        if known.least_obvious(proof) != known {
            *best = Some(Cleared { inst, proof });
        }
    }
}

/// A sentence, after a space, on why an instruction does not write the memory. It is empty if there is nothing to say.
pub fn cleared(words: &Words<'_>, cleared: Option<Cleared>) -> String {
    let Some(Cleared { inst, proof: reason }) = cleared else { return String::new() };
    let (what, place) = (words.quote(inst), words.on_line(inst));
    format!(" Alias analysis rules out {what}{place}: {}.", proof(words, reason))
}

pub fn proof(words: &Words<'_>, proof: Proof) -> String {
    match proof {
        Proof::NoAccess => "it does not access the program's memory".into(),
        Proof::DifferentBytes => "they are at different offsets from one pointer".into(),
        Proof::DifferentObjects => "they are in different objects".into(),
        Proof::Hidden(base) => format!("the address of {} never escapes", words.name(base)),
        Proof::Restricted(base) => {
            format!("{} is declared not to alias other pointers", words.name(base))
        }
        Proof::Constant(base) => format!("{} is constant", words.name(base)),
        Proof::DifferentTypes(one, other) => format!(
            "by the strict aliasing rule, {} and {} do not overlap",
            tagged(words, one),
            tagged(words, other)
        ),
    }
}

/// A clause, starting with ", since". It is empty if the instruction itself is the explanation, as a call is.
pub fn doubt(words: &Words<'_>, doubt: Doubt) -> String {
    match doubt {
        Doubt::UnknownEffects => String::new(),
        Doubt::SameObject => ", since both addresses are in one object".into(),
        Doubt::UnknownPointers => ", since the two pointers may be equal".into(),
        Doubt::CompatibleTypes(one, other) if one.accessed == other.accessed => {
            format!(", since both access the type {}", type_name(words, one.accessed))
        }
        Doubt::CompatibleTypes(one, other) => {
            let [one, other] = [one, other].map(|it| type_name(words, it.accessed));
            format!(", since the types {one} and {other} may alias")
        }
    }
}

/// "the type `float`", or "the `int` at offset 4 of `point`"
fn tagged(words: &Words<'_>, tag: TypeTag) -> String {
    let accessed = type_name(words, tag.accessed);
    if tag.base == tag.accessed {
        return format!("the type {accessed}");
    }
    format!("the {accessed} at offset {} of {}", tag.offset, type_name(words, tag.base))
}

/// clang calls `char` "omnipotent char", and `int **` "p2 int". It gives a C++ class the symbol of its name.
fn type_name(words: &Words<'_>, ty: TagTypeId) -> String {
    let name = String::from_utf8_lossy(&words.module.extras.tag_types[ty].name);
    let name = name.replace("omnipotent ", "").replace("any pointer", "void *");
    let pointer = name.strip_prefix('p').and_then(|rest| rest.split_once(' '));
    let (stars, name) = match pointer {
        Some((levels, pointee)) if let Ok(levels @ 1..=9) = levels.parse() => {
            (format!(" {}", "*".repeat(levels)), pointee)
        }
        _ => (String::new(), &*name),
    };
    let name = demangled(name);
    match name.trim_start_matches("typeinfo name for ") {
        "" => "an unnamed struct".into(),
        name => format!("`{}{stars}`", printable(name)),
    }
}
