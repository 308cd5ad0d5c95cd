//! Prints [hints](crate::hints) as LLVM's metadata. The nodes are numbered in the order of their first mention.

use std::fmt::{self, Write};

use super::{Detail, Printer};
use crate::names::Escaped;
use crate::{Hint, Instruction, TagTypeId, TypeTag};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Tag(TypeTag),
    Type(TagTypeId),
    MustProgress,
}

impl Printer<'_> {
    /// The hints that follow an instruction.
    pub(super) fn attachments(
        &self,
        out: &mut fmt::Formatter<'_>,
        data: &Instruction,
    ) -> fmt::Result {
        if self.detail != Detail::Exact {
            return Ok(());
        }
        if let Some(tag) = data.type_tag() {
            write!(out, ", !tbaa !{}", self.node_number(Node::Tag(tag)))?;
        }
        for hint in data.hints {
            match hint {
                Hint::LikelyTrue => {
                    out.write_str(", !prof !{!\"branch_weights\", i32 2000, i32 1}")?
                }
                Hint::LikelyFalse => {
                    out.write_str(", !prof !{!\"branch_weights\", i32 1, i32 2000}")?
                }
                Hint::MustProgress => {
                    write!(out, ", !llvm.loop !{}", self.node_number(Node::MustProgress))?
                }
                Hint::Reassociate => {}
            }
        }
        Ok(())
    }

    /// The hint that follows an opcode.
    pub(super) fn reassociation(&self, data: &Instruction) -> &'static str {
        let is_shown = self.detail != Detail::Brief && data.hints.contains(Hint::Reassociate);
        if is_shown { " reassoc" } else { "" }
    }

    /// A definition may mention further nodes, so the list grows during the iteration.
    pub(super) fn node_definitions(&self, out: &mut String) -> fmt::Result {
        for node in (0..).map_while(|position| self.nodes.borrow().get_index(position).copied()) {
            let own = self.node_number(node);
            match node {
                Node::Tag(TypeTag { base, accessed, offset }) => {
                    let [base, accessed] =
                        [base, accessed].map(|it| self.node_number(Node::Type(it)));
                    writeln!(out, "!{own} = !{{!{base}, !{accessed}, i64 {offset}}}")?;
                }
                Node::Type(id) => {
                    let ty = &self.module.extras.tag_types[id];
                    write!(out, "!{own} = !{{!\"{}\"", Escaped(&ty.name))?;
                    for &(member, offset) in &ty.members {
                        write!(out, ", !{}, i64 {offset}", self.node_number(Node::Type(member)))?;
                    }
                    out.write_str("}\n")?;
                }
                Node::MustProgress => {
                    writeln!(
                        out,
                        "!{own} = distinct !{{!{own}, !{{!\"llvm.loop.mustprogress\"}}}}"
                    )?;
                }
            }
        }
        Ok(())
    }

    fn node_number(&self, node: Node) -> u64 {
        let (position, _) = self.nodes.borrow_mut().insert_full(node);
        self.module.extras.first_free_node + position as u64
    }
}
