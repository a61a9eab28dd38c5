//! The body of the open function.
//!
//! Blocks may be written in any order, and code may follow a jump. Closing the function drops what
//! cannot be reached and puts every block after its dominators, as SPIR-V demands.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use smallvec::SmallVec;
use spirv::{
    Decoration, FunctionControl, LinkageType, LoopControl, Op, OpenclStd100Op, StorageClass,
};

use super::{Builder, Id, OPENCL_STD, Section, Value, literal_words};
use crate::types::Type;

/// A block of the open function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);
entity_impl!(Label);

#[derive(Default)]
struct Block {
    id: Id,
    phi: Option<Phi>,
    code: Range<usize>,
    /// Where in the code the terminator starts.
    terminator: usize,
    decorations: Range<usize>,
    hint: Option<LoopHint>,
    successors: SmallVec<[Label; 2]>,
}

struct Phi {
    type_id: Id,
    id: Id,
    incoming: SmallVec<[(Id, Label); 2]>,
}

struct LoopHint {
    exit: Label,
    latch: Label,
    control: SmallVec<[u32; 2]>,
}

#[derive(Default)]
pub(super) struct Body {
    blocks: PrimaryMap<Label, Block>,
    current: Option<Label>,
    /// The function and its parameters.
    head: Section,
    variables: Section,
    code: Section,
    decorations: Section,
    /// The file, line and column of what is being written.
    line: Option<[u32; 3]>,
    /// The `OpLine` in force in the current block.
    written_line: Option<[u32; 3]>,
    /// The operands of the `DebugScope` that goes with each, but for its id.
    scope: Option<[u32; 4]>,
}

impl Builder {
    /// Opens the function `id` at its entry block, and returns its parameters.
    pub fn begin_function(
        &mut self,
        id: Id,
        control: FunctionControl,
        result: Type,
        params: &[Type],
    ) -> Vec<Value> {
        let type_ids: Vec<Id> =
            std::iter::once(&result).chain(params).map(|&ty| self.type_id(ty)).collect();
        let signature = self.declare_type(Op::TypeFunction, &type_ids);
        self.body.head.push(Op::Function, &[type_ids[0], id, control.bits(), signature]);
        let values: Vec<_> = params.iter().map(|&ty| Value { id: self.fresh_id(), ty }).collect();
        for (value, &type_id) in values.iter().zip(&type_ids[1..]) {
            self.body.head.push(Op::FunctionParameter, &[type_id, value.id]);
        }
        values
    }

    /// Closes the function. It is a declaration if nothing was written in it.
    pub fn end_function(&mut self) {
        let mut body = std::mem::take(&mut self.body);
        let (order, reachable) = body.reverse_postorder();
        let out = if order.is_empty() { &mut self.imports } else { &mut self.functions };
        out.words.append(&mut body.head.words);
        for label in order {
            let block = &body.blocks[label];
            out.push(Op::Label, &[block.id]);
            out.words.append(&mut body.variables.words);
            if let Some(Phi { type_id, id, incoming }) = &block.phi {
                let pairs: SmallVec<[u32; 4]> = (incoming.iter())
                    .filter(|(_, from)| reachable[from.index()])
                    .flat_map(|&(value, from)| [value, body.blocks[from].id])
                    .collect();
                out.push_parts(Op::Phi, &[&[*type_id, *id], &pairs]);
            }
            out.words.extend_from_slice(&body.code.words[block.code.start..block.terminator]);
            if let Some(LoopHint { exit, latch, control }) = &block.hint
                && reachable[exit.index()]
                && reachable[latch.index()]
            {
                let targets = [body.blocks[*exit].id, body.blocks[*latch].id];
                out.push_parts(Op::LoopMerge, &[&targets, control]);
            }
            out.words.extend_from_slice(&body.code.words[block.terminator..block.code.end]);
            let decorations = &body.decorations.words[block.decorations.clone()];
            self.annotations.words.extend_from_slice(decorations);
        }
        out.overflowed |= body.code.overflowed;
        out.push(Op::FunctionEnd, &[]);
    }

    /// Calls a function without a result that the driver's library defines.
    pub fn call_library(&mut self, name: &'static str, args: &[Value]) {
        let known = self.library.iter().find(|&&(known, _)| known == name).map(|&(_, id)| id);
        let function = known.unwrap_or_else(|| {
            let caller = std::mem::take(&mut self.body);
            let (id, params): (_, Vec<_>) =
                (self.fresh_id(), args.iter().map(|arg| arg.ty).collect());
            self.begin_function(id, FunctionControl::NONE, Type::Void, &params);
            self.end_function();
            self.body = caller;
            self.link(id, name, LinkageType::Import);
            self.library.push((name, id));
            id
        });
        let operands: Vec<_> =
            [function].into_iter().chain(args.iter().map(|arg| arg.id)).collect();
        self.op(Op::FunctionCall, Type::Void, &operands);
    }

    /// Reserves a block, to be started later. The function's first is its entry.
    pub fn label(&mut self) -> Label {
        let id = self.fresh_id();
        self.body.blocks.push(Block { id, ..Block::default() })
    }

    /// Starts `label`. The current block, if it has not ended, runs on into it.
    pub fn start(&mut self, label: Label) {
        if self.body.current.is_some() {
            self.jump(label);
        }
        let body = &mut self.body;
        body.blocks[label].code.start = body.code.words.len();
        body.blocks[label].decorations.start = body.decorations.words.len();
        body.current = Some(label);
        body.written_line = None;
    }

    /// The block being written; after a jump, a new one that nothing reaches.
    pub fn current(&mut self) -> Label {
        self.body.current.unwrap_or_else(|| {
            let label = self.label();
            self.start(label);
            label
        })
    }

    /// Attributes the instructions that follow to a place in the file named by the string `file`.
    pub fn set_line(&mut self, file: Id, line: u32, column: u32) {
        self.body.line = Some([file, line, column]);
    }

    /// Starts a statement in `scope`, which the debug set's instruction of this number names. Even
    /// one without code gets its line.
    pub fn set_scope(&mut self, number: u32, scope: Id) {
        self.body.scope = Some([self.type_id(Type::Void), self.debug_set(), number, scope]);
        self.body.written_line = None;
        self.code();
    }

    fn code(&mut self) -> &mut Section {
        self.current();
        let body = &mut self.body;
        if let Some(line) = body.line.filter(|_| body.line != body.written_line) {
            body.code.push(Op::Line, &line);
            body.written_line = body.line;
            if let Some([void, set, number, scope]) = body.scope {
                self.last_id += 1;
                body.code.push(Op::ExtInst, &[void, self.last_id, set, number, scope]);
            }
        }
        &mut body.code
    }

    pub fn op(&mut self, op: Op, ty: Type, operands: &[u32]) -> Value {
        let type_id = self.type_id(ty);
        Value { id: self.op_with_type_id(op, type_id, operands), ty }
    }

    /// For results whose type the language lacks.
    pub fn op_with_type_id(&mut self, op: Op, type_id: Id, operands: &[u32]) -> Id {
        let id = self.fresh_id();
        self.code().push_parts(op, &[&[type_id, id], operands]);
        id
    }

    /// An instruction without a result.
    pub fn effect(&mut self, op: Op, operands: &[u32]) {
        self.code().push(op, operands);
    }

    /// An OpenCL.std instruction.
    pub fn ext(&mut self, op: OpenclStd100Op, ty: Type, operands: &[u32]) -> Value {
        let (type_id, id) = (self.type_id(ty), self.fresh_id());
        self.code().push_parts(Op::ExtInst, &[&[type_id, id, OPENCL_STD, op as u32], operands]);
        Value { id, ty }
    }

    /// Decorates an instruction of the current block.
    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.body.decorations.push_parts(Op::Decorate, &[&[id, decoration as u32], operands]);
    }

    /// The address of a new private object.
    pub fn variable(&mut self, ty: Type) -> Value {
        let type_id = self.memory_type_id(ty);
        let pointer = self.types.pointer(ty.in_space(crate::types::Space::Private));
        Value { id: self.variable_with_type_id(type_id), ty: pointer }
    }

    pub fn variable_with_type_id(&mut self, type_id: Id) -> Id {
        let (pointer, id) =
            (self.pointer_type_id(StorageClass::Function, type_id), self.fresh_id());
        self.body.variables.push(Op::Variable, &[pointer, id, StorageClass::Function as u32]);
        id
    }

    /// The value that depends on which block led to the current one, which has no other.
    pub fn phi(&mut self, ty: Type, incoming: &[(Id, Label)]) -> Value {
        let (type_id, id, label) = (self.type_id(ty), self.fresh_id(), self.current());
        self.body.blocks[label].phi = Some(Phi { type_id, id, incoming: incoming.into() });
        Value { id, ty }
    }

    /// Marks the current block as the header of a loop to unroll `count` times, or completely.
    pub fn hint_unroll(&mut self, exit: Label, latch: Label, count: Option<u32>) {
        let control = match count {
            None => SmallVec::from_slice(&[LoopControl::UNROLL.bits()]),
            Some(0 | 1) => SmallVec::from_slice(&[LoopControl::DONT_UNROLL.bits()]),
            Some(count) => SmallVec::from_slice(&[LoopControl::PARTIAL_COUNT.bits(), count]),
        };
        let header = self.current();
        self.body.blocks[header].hint = Some(LoopHint { exit, latch, control });
    }

    /// Ends the current block with a jump, and returns it.
    pub fn jump(&mut self, target: Label) -> Label {
        self.terminate(Op::Branch, &[self.body.blocks[target].id], &[target])
    }

    pub fn branch(&mut self, condition: Id, then: Label, otherwise: Label) -> Label {
        let operands = [condition, self.body.blocks[then].id, self.body.blocks[otherwise].id];
        self.terminate(Op::BranchConditional, &operands, &[then, otherwise])
    }

    pub fn switch(&mut self, selector: Value, cases: &[(u128, Label)], default: Label) {
        let length = self.types.size(selector.ty).div_ceil(4) as usize;
        let mut operands = vec![selector.id, self.body.blocks[default].id];
        for &(value, label) in cases {
            operands.extend(&literal_words(value)[..length]);
            operands.push(self.body.blocks[label].id);
        }
        let targets: Vec<_> = cases.iter().map(|&(_, label)| label).chain([default]).collect();
        self.terminate(Op::Switch, &operands, &targets);
    }

    /// Ends the current block with an instruction that has no successor.
    pub fn leave(&mut self, op: Op, operands: &[u32]) {
        self.terminate(op, operands, &[]);
    }

    fn terminate(&mut self, op: Op, operands: &[u32], successors: &[Label]) -> Label {
        let label = self.current();
        let Body { blocks, code, decorations, current, .. } = &mut self.body;
        let block = &mut blocks[label];
        block.terminator = code.words.len();
        code.push(op, operands);
        block.code.end = code.words.len();
        block.decorations.end = decorations.words.len();
        block.successors = successors.into();
        *current = None;
        label
    }
}

impl Body {
    /// The reachable blocks in order, and whether each block is among them.
    fn reverse_postorder(&mut self) -> (Vec<Label>, Vec<bool>) {
        let mut reached = vec![false; self.blocks.len()];
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut path: Vec<Label> = self.blocks.keys().take(1).collect();
        while let Some(&label) = path.last() {
            reached[label.index()] = true;
            // Visiting the last successor first keeps the order of the source.
            match self.blocks[label].successors.pop() {
                Some(next) if reached[next.index()] => {}
                Some(next) => path.push(next),
                None => order.extend(path.pop()),
            }
        }
        order.reverse();
        (order, reached)
    }
}
