//! Reads metadata: what is attached to instructions and symbols, and what the whole module has.

use enumset::EnumSet;

use super::keywords::{Fate, Place, fate};
use super::tokens::{Kind, Position, Token};
use super::{Read, Reader};
use crate::source::Diagnostic;
use crate::{Attributes, Constant, Hint, Hints, Int, Text, Type, TypeTag, ValueFlag};

/// What is attached to an instruction.
#[derive(Default)]
pub struct Attachments {
    /// What is promised about the result.
    pub promise: Attributes,
    pub hints: EnumSet<Hint>,
    pub tag: Option<TypeTag>,
    /// The other attachments that are not harmless, which force the instruction to become opaque.
    pub kept: Vec<Text>,
}

impl<'a> Reader<'a> {
    /// Reads any number of `, !name !node`, after an instruction whose result has the type `ty`.
    pub(super) fn attachments(&mut self, ty: Type) -> Read<Attachments> {
        let mut found = Attachments::default();
        while self.tokens.text() == "," && self.tokens.after_next().kind == Kind::Metadata {
            self.tokens.advance();
            let key = self.tokens.peek();
            if key.text == "!range" {
                self.tokens.advance();
                if let Some(start) = self.node()? {
                    found.promise.range = self.elsewhere(start, |reader| reader.range_node(ty))?;
                }
            } else if key.text == "!nonnull" {
                self.tokens.advance();
                self.node()?;
                found.promise.flags.extend((ty == Type::Ptr).then_some(ValueFlag::NonNull));
            } else if self.hints == Hints::Keep
                && ["!tbaa", "!prof", "!llvm.loop"].contains(&key.text)
            {
                self.tokens.advance();
                let Some(node) = self.node()? else { continue };
                match key.text {
                    "!tbaa" => found.tag = self.type_tag(node),
                    "!prof" => found.hints.extend(self.likelihood(node)),
                    _ => found.hints.extend(self.progress(node)),
                }
            } else if let Some(text) = self.attachment()? {
                self.give_up(&format!("`{}`", key.text));
                found.kept.push(text);
            }
        }
        Ok(found)
    }

    /// `!name !node`, as text unless it is harmless.
    pub(super) fn attachment(&mut self) -> Read<Option<Text>> {
        let (start, key) = (self.tokens.position(), self.tokens.advance());
        self.node()?;
        self.settle(key, fate(Place::Attachment, key.text), start)
    }

    /// Skips `!7`, `!{...}`, `!"text"` or `!Name(...)`. Returns where the node is written out.
    pub(super) fn node(&mut self) -> Read<Option<Position>> {
        let inline = self.tokens.position();
        let name = self.tokens.take(Kind::Metadata, "a metadata node")?.text;
        if name[1..].starts_with(|first: char| first.is_ascii_digit()) {
            return Ok(self.outline.metadata.get(name).copied());
        }
        self.tokens.skip_balanced()?;
        Ok(Some(inline))
    }

    /// A node lists intervals. As LLVM does, we join them one by one.
    fn range_node(&mut self, ty: Type) -> Read<Option<(Int, Int)>> {
        self.tokens.eat("distinct");
        self.tokens.expect("!")?;
        self.tokens.expect("{")?;
        let mut cover: Option<(Int, Int)> = None;
        for pair in self.list("}", Self::typed_constant)?.chunks(2) {
            let &[Constant::Int(start), Constant::Int(end)] = pair else { return Ok(None) };
            if start == end || [start, end].iter().any(|bound| Type::Int(bound.width()) != ty) {
                return Ok(None);
            }
            cover = Some(cover.map_or((start, end), |earlier| joined(earlier, (start, end))));
        }
        Ok(cover.filter(|(start, end)| start != end))
    }

    /// `!name = !{!0, !1}`, from after the `=`.
    pub(super) fn named_metadata(&mut self, name: Token<'a>) -> Read<()> {
        let its_fate = fate(Place::Named, name.text);
        if its_fate == Some(Fate::Harmless) {
            return Ok(());
        }
        if its_fate.is_none() {
            self.extras.not_understood.push(format!("`{}`", name.text).into());
        }
        self.tokens.expect("!")?;
        self.tokens.expect("{")?;
        let mut nodes = self.list("}", |it| it.tokens.take(Kind::Metadata, "a metadata node"))?;
        if name.text == "!llvm.module.flags" {
            nodes.retain(|node| self.is_flag_kept(node.text));
            if nodes.is_empty() {
                return Ok(());
            }
        }
        let names: Vec<&str> = nodes.iter().map(|node| node.text).collect();
        self.extras.lines.push(Text::plain(format!("{} = !{{{}}}", name.text, names.join(", "))));
        for name in names {
            self.keep_node(name);
        }
        Ok(())
    }

    /// A flag is written `!{i32 1, !"name", i32 4}`.
    fn is_flag_kept(&mut self, node: &str) -> bool {
        let Some(&start) = self.outline.metadata.get(node) else { return false };
        let name = self.tokens.ahead_of(start, 6).text;
        let value = self.tokens.ahead_of(start, 9).text;
        self.interposes |= name == "\"SemanticInterposition\"" && value != "0";
        let its_fate = fate(Place::ModuleFlag, name);
        if its_fate.is_none() {
            self.extras.not_understood.push(format!("the module flag {name}").into());
        }
        its_fate != Some(Fate::Harmless)
    }

    /// A node may mention further nodes, so the list grows during the iteration.
    pub(super) fn define_kept_nodes(&mut self) -> Read<()> {
        let mut done = 0;
        while let Some(&name) = self.kept_nodes.get_index(done) {
            done += 1;
            let Some(&start) = self.outline.metadata.get(name) else {
                let message = format!("{name} is never defined");
                return Err(Diagnostic::new(self.tokens.find(name), message));
            };
            self.tokens.seek(start);
            self.skip_to_entity()?;
            let mut line = Text::plain(format!("{name} = "));
            line.0.extend(self.text_since(start, &[])?.0);
            self.pin_symbols_of(&line);
            self.extras.lines.push(line);
            let number: u32 = name[1..].parse().unwrap_or(0);
            self.extras.first_free_node = self.extras.first_free_node.max(u64::from(number) + 1);
        }
        Ok(())
    }
}

/// Two intervals that do not overlap, joined across the smaller of the two gaps between them.
fn joined(one: (Int, Int), other: (Int, Int)) -> (Int, Int) {
    let gap = |end: Int, start: Int| {
        start.unsigned().wrapping_sub(end.unsigned()) & Int::mask(end.width())
    };
    if gap(one.1, other.0) < gap(other.1, one.0) { (one.0, other.1) } else { (other.0, one.1) }
}
