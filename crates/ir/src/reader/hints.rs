//! Reads the metadata that gives [hints](crate::hints). A node in a form that is not expected here gives no hint,
//! which is always safe.

use super::Reader;
use super::tokens::{Kind, Position};
use crate::{Hint, TagType, TagTypeId, TypeTag};

/// A branch counts as likely if it is taken this many times as often as it is not.
const LIKELY_RATIO: u64 = 16;
const MAX_FLAGS: usize = 9;
/// The limit on the nesting of structs in a type tag.
const MAX_TYPE_DEPTH: u32 = 64;

/// One operand of a metadata node.
enum Item {
    Text(Vec<u8>),
    Number(u64),
    Node(Position),
}

impl Reader<'_> {
    /// Whether the instruction that starts here has `reassoc` or `fast` among its first words, where its flags are.
    pub(super) fn allows_reassociation(&self, start: Position) -> bool {
        let tokens = (1..=MAX_FLAGS).map(|count| self.tokens.ahead_of(start, count));
        let mut words = tokens.take_while(|token| token.kind == Kind::Word);
        words.any(|word| matches!(word.text, "reassoc" | "fast"))
    }

    /// `!{!"branch_weights", i32 2000, i32 1}`
    pub(super) fn likelihood(&mut self, node: Position) -> Option<Hint> {
        match &self.items(node)?[..] {
            [Item::Text(kind), .., Item::Number(if_true), Item::Number(if_false)]
                if kind == b"branch_weights" && if_true != if_false =>
            {
                let is_lopsided = if_true.max(if_false) / LIKELY_RATIO >= *if_true.min(if_false);
                let hint = if if_true > if_false { Hint::LikelyTrue } else { Hint::LikelyFalse };
                is_lopsided.then_some(hint)
            }
            _ => None,
        }
    }

    /// `distinct !{!0, !1}`, where one of the nodes is `!{!"llvm.loop.mustprogress"}`
    pub(super) fn progress(&mut self, node: Position) -> Option<Hint> {
        for item in self.items(node)? {
            if let Item::Node(property) = item
                && let Some([Item::Text(name)]) = self.items(property).as_deref()
                && name == b"llvm.loop.mustprogress"
            {
                return Some(Hint::MustProgress);
            }
        }
        None
    }

    /// `!{!base, !accessed, i64 offset}`
    pub(super) fn type_tag(&mut self, node: Position) -> Option<TypeTag> {
        if let Some(&known) = self.tags.get(&node) {
            return known;
        }
        self.tags.insert(node, None);
        let [Item::Node(base), Item::Node(accessed), Item::Number(offset), ..] =
            self.items(node)?[..]
        else {
            return None;
        };
        let base = self.tag_type(base, MAX_TYPE_DEPTH)?;
        let accessed = self.tag_type(accessed, MAX_TYPE_DEPTH)?;
        let tag = Some(TypeTag { base, accessed, offset });
        self.tags.insert(node, tag);
        tag
    }

    /// `!{!"name", !member, i64 offset, !member, i64 offset}`
    fn tag_type(&mut self, node: Position, depth: u32) -> Option<TagTypeId> {
        if let Some(&known) = self.tag_types.get(&node) {
            return known;
        }
        // A type that contains itself finds this entry.
        self.tag_types.insert(node, None);
        let (items, depth) = (self.items(node)?, depth.checked_sub(1)?);
        let (Item::Text(name), rest) = items.split_first()? else { return None };
        let mut members = Vec::new();
        for pair in rest.chunks(2) {
            let &[Item::Node(member), Item::Number(offset)] = pair else { return None };
            members.push((self.tag_type(member, depth)?, offset));
        }
        let id = self.extras.tag_types.intern(TagType { name: name.clone(), members });
        self.tag_types.insert(node, Some(id));
        Some(id)
    }

    /// The operands of `!{...}`, if each is a string, a natural number or another node.
    fn items(&mut self, node: Position) -> Option<Vec<Item>> {
        let resume = self.tokens.position();
        self.tokens.seek(node);
        self.tokens.eat("distinct");
        let is_list = self.tokens.eat("!") && self.tokens.eat("{");
        let items = if is_list { self.items_up_to_brace() } else { None };
        self.tokens.seek(resume);
        items
    }

    fn items_up_to_brace(&mut self) -> Option<Vec<Item>> {
        let mut items = Vec::new();
        while !self.tokens.eat("}") {
            items.push(match (self.tokens.kind(), self.tokens.after_next().kind) {
                (Kind::Metadata, Kind::String) => {
                    self.tokens.advance();
                    Item::Text(self.tokens.advance().bytes())
                }
                (Kind::Word, Kind::Integer) => {
                    self.tokens.advance();
                    Item::Number(self.tokens.advance().text.parse().ok()?)
                }
                _ => Item::Node(self.node().ok()??),
            });
            self.tokens.eat(",");
        }
        Some(items)
    }
}
