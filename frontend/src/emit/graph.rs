//! Which functions and variables refer to which.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Emitter;
use crate::builder::Id;
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reference {
    Call,
    /// A block that is enqueued, and so may enqueue itself.
    Launch,
    Variable,
}

#[derive(Clone, Copy)]
struct Edge {
    target: Id,
    kind: Reference,
    span: Span,
}

#[derive(Default)]
pub(super) struct Graph {
    edges: FxHashMap<Id, Vec<Edge>>,
    first_uses: FxHashMap<Id, Span>,
}

impl Graph {
    pub fn add(&mut self, from: Id, target: Id, kind: Reference, span: Span) {
        self.edges.entry(from).or_default().push(Edge { target, kind, span });
        self.first_uses.entry(target).or_insert(span);
    }

    pub fn first_use(&self, id: Id) -> Option<Span> {
        self.first_uses.get(&id).copied()
    }

    fn edges(&self, from: Id) -> &[Edge] {
        self.edges.get(&from).map_or(&[], Vec::as_slice)
    }

    /// The module-level variables that `root` can reach.
    pub fn variables(&self, root: Id) -> Vec<Id> {
        let (mut variables, mut seen, mut waiting) = (Vec::new(), FxHashSet::default(), vec![root]);
        while let Some(from) = waiting.pop() {
            for edge in self.edges(from).iter().filter(|edge| seen.insert(edge.target)) {
                waiting.push(edge.target);
                variables.extend((edge.kind == Reference::Variable).then_some(edge.target));
            }
        }
        variables
    }

    /// The calls that make up a cycle, if any of `functions` reaches one.
    fn find_cycle(&self, functions: impl Iterator<Item = Id>) -> Option<Vec<Edge>> {
        // Where on the path each visited function is, for as long as it is on it.
        let mut visited: FxHashMap<Id, Option<usize>> = FxHashMap::default();
        for root in functions {
            let call = Edge { target: root, kind: Reference::Call, span: Span::NONE };
            let mut path = Vec::new();
            let mut next = Some(call);
            loop {
                match next.map(|call| (call, visited.get(&call.target))) {
                    Some((call, None)) => {
                        visited.insert(call.target, Some(path.len()));
                        path.push((call, self.edges(call.target).iter()));
                    }
                    Some((call, Some(&Some(start)))) => {
                        return Some(
                            path[start + 1..].iter().map(|&(call, _)| call).chain([call]).collect(),
                        );
                    }
                    Some((_, Some(None))) => {}
                    None => drop(path.pop().map(|(call, _)| visited.insert(call.target, None))),
                }
                let Some((_, edges)) = path.last_mut() else { break };
                next = edges.find(|edge| edge.kind == Reference::Call).copied();
            }
        }
        None
    }
}

impl Emitter<'_> {
    pub(super) fn refuse_recursion(&mut self) {
        const MAX_SHOWN: usize = 4;
        let Some(cycle) = self.graph.find_cycle(self.function_ids.values().flatten().copied())
        else {
            return;
        };
        let Some((last, earlier)) = cycle.split_last() else { return };
        let callee = self.function_ids.iter().find(|&(_, &id)| id == Some(last.target));
        let name =
            callee.map_or("", |(callee, _)| self.text(self.input.program.functions[callee].name));
        let diagnostic = self
            .diagnostics
            .error(last.span, format!("'{name}' calls itself, and OpenCL C has no recursion"));
        for call in earlier.iter().take(MAX_SHOWN) {
            diagnostic.label(call.span, "by way of this call");
        }
    }
}
