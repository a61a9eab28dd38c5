//! Module-level variables and their contents.
//!
//! An initialiser is written as the memory it makes, not as the type it has: a packed row of
//! integer arrays, runs of zeros and addresses. Uses cast the variable's address. The cost so
//! follows what the source spells out, however large the object, and unions need no special case.

use spirv::{Decoration, LinkageType, Op, StorageClass};

use super::Emitter;
use super::graph::Reference;
use crate::Unit;
use crate::ast::{Expr, GlobalId, Initializer, Kind};
use crate::builder::{Id, Value, storage_class};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{QualType, Scalar, Space, Type};
use crate::with_stack;

/// Keeps each composite within the limits of SPIR-V.
const MAX_CONSTITUENTS: usize = 16_000;

/// A longer run of zeros becomes a piece of its own.
const MAX_SPELLED_ZEROS: u64 = 64;

#[derive(Clone, Copy)]
pub(super) struct Variable {
    id: Id,
    /// The SPIR-V type of its address.
    pointer_type: Id,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Progress {
    #[default]
    Unseen,
    /// Its initialiser is being written; with the stand-in for it, if that led back to it.
    Open(Option<Id>),
    Done(Variable),
}

/// Consecutive bytes of an object.
enum Piece<'a> {
    Zeros(u64),
    Bytes(Vec<u8>),
    Address(Expr<'a>),
}

/// A type and a constant of it.
type Typed = (Id, Id);

impl<'a> Emitter<'a> {
    /// The address of `global`, for use in the current function.
    pub(super) fn global_address(&mut self, global: GlobalId, span: Span) -> Value {
        let variable = self.global(global);
        self.use_variable(variable, self.input.program.globals[global].ty, span)
    }

    /// The address of a new object of type `ty` in constant memory.
    pub(super) fn constant_object(
        &mut self,
        ty: QualType,
        init: Initializer<'a>,
        span: Span,
    ) -> Value {
        let mut ty = ty;
        ty.quals.space = Some(Space::Constant);
        let variable = self.define(ty, Some(init));
        self.use_variable(variable, ty, span)
    }

    fn use_variable(&mut self, variable: Variable, ty: QualType, span: Span) -> Value {
        self.graph.add(self.frame.id, variable.id, Reference::Variable, span);
        let pointer = self.b.types.pointer(ty);
        match self.b.type_id(pointer) == variable.pointer_type {
            true => Value { id: variable.id, ty: pointer },
            false => self.b.op(Op::Bitcast, pointer, &[variable.id]),
        }
    }

    pub(super) fn global(&mut self, id: GlobalId) -> Variable {
        if let Progress::Done(variable) = self.globals[id] {
            return variable;
        }
        let global = &self.input.program.globals[id];
        self.globals[id] = Progress::Open(None);
        let has_contents = global.is_defined && global.ty.space() != Space::Local;
        let init = has_contents.then(|| global.init.unwrap_or_default());
        let variable = with_stack(|| self.define(global.ty, init));
        let progress = std::mem::replace(&mut self.globals[id], Progress::Done(variable));

        let name = self.text(global.name);
        if global.name != Symbol::EMPTY {
            self.b.name(variable.id, name);
        }
        self.describe_global(global, variable.id);
        let is_exported = global.is_external && self.input.unit == Unit::Object;
        if let Progress::Open(Some(stand_in)) = progress {
            let name = if is_exported { name.into() } else { format!("{name}.{stand_in}") };
            self.b.link(stand_in, &name, LinkageType::Import);
            self.b.link(variable.id, &name, LinkageType::Export);
        } else if !global.is_defined {
            self.import(variable.id, name, global.is_external, global.span);
        } else if is_exported {
            self.export(variable.id, name, global.is_weak);
        }
        variable
    }

    /// The variable by which an initialiser names `global`. SPIR-V has no forward references, so
    /// a cycle of pointers is closed by importing what the module itself exports.
    fn referent(&mut self, global: GlobalId) -> Id {
        match self.globals[global] {
            Progress::Open(Some(stand_in)) => stand_in,
            Progress::Open(None) => {
                let stand_in = self.define(self.input.program.globals[global].ty, None).id;
                self.globals[global] = Progress::Open(Some(stand_in));
                stand_in
            }
            _ => self.global(global).id,
        }
    }

    fn define(&mut self, ty: QualType, init: Option<Initializer<'a>>) -> Variable {
        let id = self.b.fresh_id();
        let (type_id, contents) = match init {
            Some(init) => {
                let (type_id, contents) = self.contents(id, ty.ty, init);
                (type_id, Some(contents))
            }
            None => (self.b.memory_type_id(ty.ty), None),
        };
        let class = storage_class(ty.space());
        let pointer_type = self.b.module_variable(id, class, type_id, contents);
        self.b.annotate(id, Decoration::Alignment, &[self.b.types.align(ty).bytes() as u32]);
        if class == StorageClass::UniformConstant {
            self.b.annotate(id, Decoration::Constant, &[]);
        }
        Variable { id, pointer_type }
    }

    fn contents(&mut self, owner: Id, ty: Type, init: Initializer<'a>) -> Typed {
        if init.is_empty() {
            let type_id = self.b.memory_type_id(ty);
            return (type_id, self.b.declare_constant(Op::ConstantNull, type_id, &[]));
        }
        let unit = self.b.types.layout(self.b.types.innermost(ty)).align.bytes().min(4);
        let mut row = Vec::new();
        for piece in self.pieces(ty, init) {
            match piece {
                Piece::Zeros(size) => {
                    let byte = self.b.type_id(Type::UCHAR);
                    let type_id = self.b.array_type_id(byte, size);
                    row.push((type_id, self.b.declare_constant(Op::ConstantNull, type_id, &[])));
                }
                Piece::Bytes(bytes) => {
                    let unit = if (bytes.len() as u64).is_multiple_of(unit) { unit } else { 1 };
                    let chunks = bytes.chunks(MAX_CONSTITUENTS * unit as usize);
                    row.extend(chunks.map(|chunk| self.integer_array(chunk, unit)));
                }
                Piece::Address(address) => row.push(self.constant_address(owner, address)),
            }
        }
        while row.len() > 1 {
            row = row.chunks(MAX_CONSTITUENTS).map(|members| self.packed_struct(members)).collect();
        }
        row[0]
    }

    fn pieces(&self, ty: Type, init: Initializer<'a>) -> Vec<Piece<'a>> {
        fn push_bytes(pieces: &mut Vec<Piece<'_>>, new: &[u8]) {
            match pieces.last_mut() {
                Some(Piece::Bytes(bytes)) => bytes.extend_from_slice(new),
                _ => pieces.push(Piece::Bytes(new.into())),
            }
        }
        fn push_zeros(pieces: &mut Vec<Piece<'_>>, count: u64) {
            match count {
                0 => {}
                1..=MAX_SPELLED_ZEROS => {
                    push_bytes(pieces, &[0; MAX_SPELLED_ZEROS as usize][..count as usize])
                }
                _ => pieces.push(Piece::Zeros(count)),
            }
        }
        // A flexible array member may go past the end of the type.
        let filled = init.last().map_or(0, |last| last.offset + self.b.types.size(last.value.ty));
        let (mut pieces, mut end) = (Vec::new(), 0);
        for part in init {
            push_zeros(&mut pieces, part.offset - end);
            let lane_size = part.value.ty.element().map_or(8, Scalar::size);
            end = part.offset + lane_size * u64::from(part.value.ty.lanes());
            match part.value.constant_lanes() {
                Some(lanes) => lanes.iter().for_each(|lane| {
                    push_bytes(&mut pieces, &lane.to_le_bytes()[..lane_size as usize])
                }),
                None => pieces.push(Piece::Address(part.value)),
            }
        }
        push_zeros(&mut pieces, self.b.types.size(ty).max(filled) - end);
        pieces
    }

    fn integer_array(&mut self, bytes: &[u8], unit: u64) -> Typed {
        let element = Type::Scalar(Scalar::unsigned_of_size(unit));
        let elements: Vec<Id> = (bytes.chunks(unit as usize))
            .map(|bytes| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
            .map(|bits| self.b.int(element, bits).id)
            .collect();
        let element = self.b.type_id(element);
        let type_id = self.b.array_type_id(element, elements.len() as u64);
        (type_id, self.b.declare_constant(Op::ConstantComposite, type_id, &elements))
    }

    fn packed_struct(&mut self, members: &[Typed]) -> Typed {
        let (types, constants): (Vec<_>, Vec<_>) = members.iter().copied().unzip();
        let type_id = self.b.packed_struct_type_id(&types);
        (type_id, self.b.declare_constant(Op::ConstantComposite, type_id, &constants))
    }

    /// `address` as a pointer to bytes. A generic pointer has the bits of the one it was made from.
    fn constant_address(&mut self, owner: Id, address: Expr<'a>) -> Typed {
        let Kind::Address(global, offset) = address.kind else {
            unreachable!("the checker allows only constants in a static initialiser");
        };
        let target = self.referent(global);
        self.graph.add(owner, target, Reference::Variable, address.span);
        let bytes = self
            .b
            .types
            .pointer(Type::UCHAR.in_space(self.input.program.globals[global].ty.space()));
        let (type_id, offset) = (self.b.type_id(bytes), self.b.int(Type::ULONG, offset).id);
        let start =
            self.b.declare_constant(Op::SpecConstantOp, type_id, &[Op::Bitcast as u32, target]);
        let operands = [Op::InBoundsPtrAccessChain as u32, start, offset];
        (type_id, self.b.declare_constant(Op::SpecConstantOp, type_id, &operands))
    }
}
