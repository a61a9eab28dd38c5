//! Replaces a load by the value that memory is known to hold, and drops stores that change
//! nothing or are overwritten unread.
//!
//! ```text
//! store p, v1;  v2 = load p;  v3 = add v2, 1;  store p, v3   =>   v3 = add v1, 1;  store p, v3
//! ```
//!
//! Only the latest accesses are remembered, which bounds both the time and the registers taken.
//! Nothing is remembered across a barrier, where each work-item would have to save it.
//! Needs: `simplify`, so that equal addresses are one value. Leaves: the edges unchanged.

use gantry_ir::analysis::alias::{Aliases, Extent, Span, Touch, Writes};
use gantry_ir::flow::{Reentry, has_barrier, reentry};
use gantry_ir::{Block, Builder, Cfg, Dominators, Function, Loops, Op, SecondaryMap, Type, Value};

use super::Context;

const MAX_REMEMBERED: usize = 48;

/// Memory that holds `value`.
#[derive(Clone, Copy)]
struct Content {
    extent: Extent,
    span: Span,
    value: Value,
    /// The store that put it there, if that is in this block and nothing may have read it yet.
    unread_store: Option<Value>,
}

pub fn eliminate_loads(function: &mut Function, context: Context<'_>) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let aliases = Aliases::new(function, &cfg, context.facts);
    let mut at_end = SecondaryMap::<Block, Vec<Content>>::new();
    for &block in cfg.order() {
        let mut memory = Memory { aliases: &aliases, contents: Vec::new() };
        if reentry(&cfg, &dominators, block) != Reentry::Irreducible {
            let sources = cfg.predecessors(block).iter();
            let earlier = sources.filter(|&&from| cfg.position(from) < cfg.position(block));
            memory.start_from(earlier.map(|&from| at_end[from].as_slice()));
        }
        if let Some(id) = loops.headed_by(block).filter(|_| !memory.contents.is_empty()) {
            let blocks = &loops[id].blocks;
            let (writes, waits) =
                (Writes::of(&aliases, function, blocks), has_barrier(function, blocks));
            memory.contents.retain(|it| !waits && !writes.may_change(&aliases, &it.extent));
        }
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut out = Builder::new(function, block);
        insts.into_iter().for_each(|value| memory.visit(&mut out, value));
        at_end[block] = memory.contents;
    }
    function.forward_copies();
}

struct Memory<'a> {
    aliases: &'a Aliases<'a>,
    /// The oldest first.
    contents: Vec<Content>,
}

impl Memory<'_> {
    /// Keeps what holds on every way in.
    fn start_from<'c>(&mut self, mut ways: impl Iterator<Item = &'c [Content]>) {
        let first = ways.next().unwrap_or_default();
        self.contents.extend(first.iter().map(|&it| Content { unread_store: None, ..it }));
        for way in ways {
            self.contents.retain(|a| way.iter().any(|b| (a.span, a.value) == (b.span, b.value)));
        }
    }

    fn visit(&mut self, out: &mut Builder<'_>, value: Value) {
        let Some(touch) = self.aliases.touch(out.function, value) else { return out.keep(value) };
        match (out.function.op(value), touch) {
            (Op::Load(_), Touch::Reads(extent @ Extent { span: Some(span), .. })) => {
                out.location = out.function.values[value].location;
                if let Some(known) = self.find(out, span, out.ty(value)) {
                    return out.function.replace(value, known);
                }
                self.note_read(&extent);
                self.remember(Content { extent, span, value, unread_store: None });
            }
            (Op::Store(_), Touch::Writes(extent @ Extent { span: Some(span), .. })) => {
                let stored = out.function.resolve(out.function.args(value)[1]);
                if self.contents.iter().any(|it| it.span == span && it.value == stored) {
                    return;
                }
                let covered = self.contents.iter().filter(|it| covers(span, it.span));
                for dead in covered.filter_map(|it| it.unread_store) {
                    let nothing = out.function.undef(Type::VOID);
                    out.function.replace(dead, nothing);
                }
                self.forget(&extent);
                self.remember(Content { extent, span, value: stored, unread_store: Some(value) });
            }
            (Op::Barrier, _) => self.contents.clear(),
            (_, Touch::Reads(extent)) => self.note_read(&extent),
            (_, Touch::Writes(extent)) => self.forget(&extent),
        }
        out.keep(value);
    }

    /// The value of type `ty` at `span`, if it is a run of the lanes of a known value.
    fn find(&self, out: &mut Builder<'_>, span: Span, ty: Type) -> Option<Value> {
        let lane_bytes = i64::from(ty.scalar.bytes());
        let content = self.contents.iter().rfind(|it| {
            covers(it.span, span)
                && out.ty(it.value).scalar.bytes() == ty.scalar.bytes()
                && (span.start - it.span.start) % lane_bytes == 0
        })?;
        let first = (span.start - content.span.start) / lane_bytes;
        let run = out.slice(content.value, first as u8, ty.lanes);
        Some(out.bitcast(ty.scalar, run))
    }

    fn note_read(&mut self, extent: &Extent) {
        for content in self.contents.iter_mut().filter(|it| it.unread_store.is_some()) {
            if self.aliases.may_conflict(&content.extent, extent) {
                content.unread_store = None;
            }
        }
    }

    fn forget(&mut self, extent: &Extent) {
        self.contents.retain(|content| !self.aliases.may_conflict(&content.extent, extent));
    }

    fn remember(&mut self, content: Content) {
        if self.contents.len() == MAX_REMEMBERED {
            self.contents.remove(0);
        }
        self.contents.push(content);
    }
}

fn covers(outer: Span, inner: Span) -> bool {
    outer.base == inner.base && outer.start <= inner.start && inner.end <= outer.end
}
