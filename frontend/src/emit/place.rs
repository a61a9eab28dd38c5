//! Objects: where they live, and reading, writing and initialising them.

use std::ops::RangeInclusive;

use smallvec::SmallVec;
use spirv::{Decoration, MemoryAccess, Op};

use super::Emitter;
use crate::ast::{Expr, Initializer, Kind, Local, Part};
use crate::builder::{Id, Value};
use crate::source::Span;
use crate::types::{QualType, Space, Type};
use crate::with_stack;

/// A constant initialiser with more parts is copied from constant memory rather than stored.
const MAX_STORED_PARTS: usize = 16;
/// So is one for an object of this size, with its zeros filled in. A larger one would bloat the module.
const SPARSE_TABLE_BYTES: RangeInclusive<u64> = 65..=64 << 10;

/// The lane of a shuffle that has no value.
const UNDEFINED_LANE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) enum Storage {
    /// Something that is only read needs no memory.
    Value(Value),
    /// A `bool` variable whose address is not taken, and so need not be a byte.
    Flag(Id),
    /// The type of the address has the qualifiers of the access.
    Memory(Value),
}

#[derive(Clone, Copy)]
enum Selection<'a> {
    Whole,
    Lanes(&'a [u8]),
    Lane(Value),
}

#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    storage: Storage,
    selection: Selection<'a>,
    ty: Type,
    span: Span,
}

impl<'a> Emitter<'a> {
    pub(super) fn place(&mut self, expr: Expr<'a>) -> Place<'a> {
        with_stack(|| {
            let (storage, selection) = match expr.kind {
                Kind::Swizzle(vector, lanes) => (self.storage(vector), Selection::Lanes(lanes)),
                Kind::Lane(vector, index) => {
                    (self.storage(vector), Selection::Lane(self.value(index)))
                }
                _ => (self.storage(expr), Selection::Whole),
            };
            Place { storage, selection, ty: expr.ty, span: expr.span }
        })
    }

    fn storage(&mut self, expr: Expr<'a>) -> Storage {
        Storage::Memory(match expr.kind {
            Kind::Local(local) => {
                // A variable that is read in its own initialiser has no value yet.
                return self.frame.locals[local.index]
                    .unwrap_or_else(|| Storage::Value(self.b.undef(expr.ty)));
            }
            Kind::Global(global) => self.global_address(global, expr.span),
            Kind::Deref(pointer) => self.value(pointer),
            Kind::Temporary(init) => {
                let address = self.temporary(expr.qual_type());
                self.initialize(address, init, expr.span);
                address
            }
            Kind::Member(..) => {
                let (mut whole, mut offset) = (expr, 0);
                while let Kind::Member(outer, at) = whole.kind {
                    (whole, offset) = (outer, offset + at);
                }
                let whole = self.address(whole);
                self.displaced(whole, offset, expr.qual_type())
            }
            _ if expr.ty.is_aggregate() => self.private_value(expr),
            _ => return Storage::Value(self.value(expr)),
        })
    }

    pub(super) fn address(&mut self, expr: Expr<'a>) -> Value {
        match self.place(expr).storage {
            Storage::Memory(address) => address,
            _ => unreachable!("aggregates, and whatever has its address taken, live in memory"),
        }
    }

    pub(super) fn pointee(&self, address: Value) -> QualType {
        self.b.types.pointee(address.ty).expect("an address has a pointer type")
    }

    /// The address of an object of type `ty`, `offset` bytes after `base` and in its address space.
    pub(super) fn displaced(&mut self, base: Value, offset: u64, mut ty: QualType) -> Value {
        let space = self.pointee(base).space();
        let mut address = base;
        if offset != 0 {
            let (bytes, offset) = (
                self.b.types.pointer(Type::UCHAR.in_space(space)),
                self.b.int(Type::ULONG, offset),
            );
            let start = self.b.bitcast(base, bytes);
            address = self.b.op(Op::InBoundsPtrAccessChain, bytes, &[start.id, offset.id]);
        }
        ty.quals.space = Some(space);
        let pointer = self.b.types.pointer(ty);
        self.b.bitcast(address, pointer)
    }

    /// The address of new private memory.
    pub(super) fn temporary(&mut self, mut ty: QualType) -> Value {
        ty.quals.space = Some(Space::Private);
        let id = self.b.variable(ty.ty).id;
        self.align(id, ty);
        Value { id, ty: self.b.types.pointer(ty) }
    }

    /// States the alignment of an object, where its SPIR-V type might not imply it.
    pub(super) fn align(&mut self, id: Id, ty: QualType) {
        if ty.ty.is_aggregate() || ty.quals.align.is_some() {
            self.b.annotate(id, Decoration::Alignment, &[self.b.types.align(ty).bytes() as u32]);
        }
    }

    /// The value of `expr`; if that is an aggregate's address, one in private memory.
    pub(super) fn private_value(&mut self, expr: Expr<'a>) -> Value {
        let value = self.value(expr);
        if !expr.ty.is_aggregate()
            || matches!(self.pointee(value), to if to.space() == Space::Private && to.quals.align.is_none())
        {
            return value;
        }
        let copy = self.temporary(expr.ty.into());
        self.store_at(copy, value);
        copy
    }

    /// A debugger may write to any variable, but for images, samplers and the like.
    fn is_only_read(&self, local: &Local<'_>) -> bool {
        let QualType { ty, quals } = local.ty.get();
        let is_data = ty.element().is_some() || ty.is_pointer() || ty.is_aggregate();
        local.other_uses.get() == 0 && !quals.is_volatile && !(self.input.options.debug && is_data)
    }

    fn allocate(&mut self, local: &Local<'_>) -> Place<'a> {
        let ty = local.ty.get();
        let storage =
            if ty.ty == Type::BOOL && !local.is_addressed.get() && !self.input.options.debug {
                let type_id = self.b.type_id(Type::BOOL);
                Storage::Flag(self.b.variable_with_type_id(type_id))
            } else {
                let address = self.temporary(ty);
                self.b.name(address.id, self.text(local.name));
                Storage::Memory(address)
            };
        self.frame.locals[local.index] = Some(storage);
        Place { storage, selection: Selection::Whole, ty: ty.ty, span: local.span }
    }

    /// Gives a parameter its argument.
    pub(super) fn receive(&mut self, local: &Local<'_>, argument: Value) {
        if local.ty.get().ty.is_aggregate() {
            self.frame.locals[local.index] = Some(Storage::Memory(argument));
        } else if self.is_only_read(local) {
            self.frame.locals[local.index] = Some(Storage::Value(argument));
        } else {
            let place = self.allocate(local);
            self.store(place, argument);
        }
    }

    pub(super) fn declare(&mut self, local: &'a Local<'a>, init: Option<Initializer<'a>>) {
        let ty = local.ty.get();
        // Without jumps, a declaration dominates every use of its name.
        let is_fixed = self.is_only_read(local) && !local.in_switch && !self.frame.has_goto;
        let storage = match init {
            Some([Part { value, .. }]) if is_fixed && !ty.ty.is_aggregate() => {
                Storage::Value(self.value(value))
            }
            Some(init) if is_fixed && self.is_table(init, ty.ty) => {
                Storage::Memory(self.constant_object(ty, init, local.span))
            }
            _ => {
                let place = self.allocate(local);
                match (place.storage, init) {
                    (_, None) => {}
                    (Storage::Memory(address), Some(init)) => {
                        self.initialize(address, init, local.span)
                    }
                    (_, Some(init)) => {
                        let value = match init.first() {
                            Some(part) => self.value(part.value),
                            None => self.b.null(ty.ty),
                        };
                        self.store(place, value);
                    }
                }
                place.storage
            }
        };
        self.frame.locals[local.index] = Some(storage);
    }

    /// Whether `init`, for an object of type `ty`, is made of numbers and stands for many.
    fn is_table(&self, init: Initializer<'_>, ty: Type) -> bool {
        let is_sparse = ty.is_aggregate()
            && SPARSE_TABLE_BYTES.contains(&self.b.types.size(ty))
            && init.iter().any(|part| !part.value.is_zero());
        (init.len() > MAX_STORED_PARTS || is_sparse)
            && init.iter().all(|part| part.value.constant_lanes().is_some())
    }

    fn initialize(&mut self, address: Value, init: Initializer<'a>, span: Span) {
        let ty = self.pointee(address);
        if self.is_table(init, ty.ty) {
            let table = self.constant_object(ty.ty.into(), init, span);
            return self.store_at(address, table);
        }
        let covered: u64 = init.iter().map(|part| self.b.types.size(part.value.ty)).sum();
        let is_cleared = covered < self.b.types.size(ty.ty);
        if is_cleared {
            let type_id = self.b.memory_type_id(ty.ty);
            let zeros = self.b.declare_constant(Op::ConstantNull, type_id, &[]);
            self.b.effect(Op::Store, &[address.id, zeros]);
        }
        for &Part { offset, value } in
            init.iter().filter(|part| !(is_cleared && part.value.is_zero()))
        {
            let mut part = ty.with_type(value.ty);
            part.quals.align = Some(self.b.types.align(ty).min(crate::types::Align::of(offset)));
            let value = self.value(value);
            let target = self.displaced(address, offset, part);
            self.store_at(target, value);
        }
    }

    /// The memory operands of an access to all of `addresses`.
    fn access(&self, addresses: &[Value]) -> SmallVec<[u32; 2]> {
        let objects = || addresses.iter().map(|&address| self.pointee(address));
        let reduced = objects()
            .filter_map(|ty| {
                ty.quals.align.filter(|&align| align < self.b.types.layout(ty.ty).align)
            })
            .min();
        let mut flags = MemoryAccess::NONE;
        flags.set(MemoryAccess::VOLATILE, objects().any(|ty| ty.quals.is_volatile));
        flags.set(MemoryAccess::ALIGNED, reduced.is_some());
        let flags = Some(flags.bits()).filter(|&bits| bits != 0);
        flags.into_iter().chain(reduced.map(|align| align.bytes() as u32)).collect()
    }

    fn accessed(&self, operands: &[Id], addresses: &[Value]) -> SmallVec<[u32; 4]> {
        operands.iter().copied().chain(self.access(addresses)).collect()
    }

    /// The value at `address`, which for an aggregate is the address itself.
    fn load_at(&mut self, address: Value) -> Value {
        let ty = self.pointee(address).ty;
        if ty.is_aggregate() {
            return address;
        }
        let stored = if ty == Type::BOOL { Type::UCHAR } else { ty };
        let value = self.b.op(Op::Load, stored, &self.accessed(&[address.id], &[address]));
        self.b.convert(value, ty)
    }

    pub(super) fn store_at(&mut self, address: Value, value: Value) {
        if self.pointee(address).ty.is_aggregate() {
            return self.b.effect(
                Op::CopyMemory,
                &self.accessed(&[address.id, value.id], &[address, value]),
            );
        }
        let value = if value.ty == Type::BOOL { self.b.convert(value, Type::UCHAR) } else { value };
        self.b.effect(Op::Store, &self.accessed(&[address.id, value.id], &[address]));
    }

    fn load_whole(&mut self, storage: Storage) -> Value {
        match storage {
            Storage::Value(value) => value,
            Storage::Flag(variable) => self.b.op(Op::Load, Type::BOOL, &[variable]),
            Storage::Memory(address) => self.load_at(address),
        }
    }

    /// The address of a vector that other work-items can see. They may be writing its other lanes,
    /// so each is accessed by itself; a private vector is better kept whole.
    fn shared(&self, storage: Storage) -> Option<Value> {
        match storage {
            Storage::Memory(address) if self.pointee(address).space() != Space::Private => {
                Some(address)
            }
            _ => None,
        }
    }

    fn lane_address(&mut self, vector: Value, index: Value) -> Value {
        let ty = self.pointee(vector);
        let element = ty.ty.element().map_or(ty.ty, Type::Scalar);
        let (first, index) =
            (self.displaced(vector, 0, ty.with_type(element)), self.b.convert(index, Type::ULONG));
        self.b.op(Op::InBoundsPtrAccessChain, first.ty, &[first.id, index.id])
    }

    pub(super) fn load(&mut self, Place { storage, selection, ty, span }: Place<'a>) -> Value {
        if let Storage::Memory(_) = storage {
            self.locate_access(span);
        }
        let shared_lane = match (selection, self.shared(storage)) {
            (Selection::Whole, _) => return self.load_whole(storage),
            (Selection::Lane(index), Some(vector)) => Some((vector, index)),
            (Selection::Lanes(&[lane]), Some(vector)) => {
                let last = self.pointee(vector).ty.lanes().next_power_of_two() - 1;
                Some((vector, self.b.int(Type::ULONG, lane.min(last).into())))
            }
            _ => None,
        };
        if let Some((vector, index)) = shared_lane {
            let address = self.lane_address(vector, index);
            return self.load_at(address);
        }
        let vector = self.load_whole(storage);
        let width = vector.ty.lanes();
        match selection {
            _ if width == 1 => {
                let element = ty.element().map_or(ty, Type::Scalar);
                self.b.convert(Value { ty: element, ..vector }, ty)
            }
            Selection::Lane(index) => {
                self.b.op(Op::VectorExtractDynamic, ty, &[vector.id, index.id])
            }
            Selection::Lanes(&[lane]) => {
                self.b.op(Op::CompositeExtract, ty, &[vector.id, lane.min(width - 1).into()])
            }
            Selection::Lanes(lanes) => {
                let lanes = lanes
                    .iter()
                    .map(|&lane| if lane < width { lane.into() } else { UNDEFINED_LANE });
                self.shuffle(ty, vector, vector, lanes)
            }
            Selection::Whole => vector,
        }
    }

    pub(super) fn shuffle(
        &mut self,
        ty: Type,
        a: Value,
        b: Value,
        lanes: impl Iterator<Item = u32>,
    ) -> Value {
        let operands: SmallVec<[u32; 18]> = [a.id, b.id].into_iter().chain(lanes).collect();
        self.b.op(Op::VectorShuffle, ty, &operands)
    }

    pub(super) fn store(
        &mut self,
        Place { storage, selection, span, .. }: Place<'a>,
        value: Value,
    ) {
        self.locate_access(span);
        let whole = match (selection, self.shared(storage)) {
            (Selection::Whole, _) => value,
            (Selection::Lane(index), Some(vector)) => {
                let address = self.lane_address(vector, index);
                return self.store_at(address, value);
            }
            (Selection::Lanes(lanes), Some(vector)) => {
                return self.store_lanes(vector, lanes, value);
            }
            (Selection::Lane(index), None) => {
                let old = self.load_whole(storage);
                match old.ty.lanes() {
                    1 => value,
                    _ => self.b.op(Op::VectorInsertDynamic, old.ty, &[old.id, value.id, index.id]),
                }
            }
            (Selection::Lanes(lanes), None) => {
                let old = self.load_whole(storage);
                self.with_lanes(old, lanes, value)
            }
        };
        match storage {
            Storage::Flag(variable) => self.b.effect(Op::Store, &[variable, whole.id]),
            Storage::Memory(address) => self.store_at(address, whole),
            Storage::Value(_) => unreachable!("what is assigned to has memory"),
        }
    }

    fn store_lanes(&mut self, vector: Value, lanes: &[u8], value: Value) {
        let width = self.pointee(vector).ty.lanes();
        for (from, &lane) in (0..).zip(lanes).filter(|&(_, &lane)| lane < width) {
            let index = self.b.int(Type::ULONG, lane.into());
            let address = self.lane_address(vector, index);
            let part = match value.ty {
                Type::Vector(element, _) => {
                    self.b.op(Op::CompositeExtract, Type::Scalar(element), &[value.id, from])
                }
                _ => value,
            };
            self.store_at(address, part);
        }
    }

    /// `old`, with `lanes` taken from `new`.
    fn with_lanes(&mut self, old: Value, lanes: &[u8], new: Value) -> Value {
        let width = old.ty.lanes();
        match *lanes {
            [0] if width == 1 => new,
            [lane] if lane < width => {
                self.b.op(Op::CompositeInsert, old.ty, &[new.id, old.id, lane.into()])
            }
            [_] => old,
            _ => {
                let source = |lane| {
                    lanes.iter().position(|&set| set == lane).map_or(lane, |at| width + at as u8)
                };
                self.shuffle(old.ty, old, new, (0..width).map(|lane| source(lane).into()))
            }
        }
    }
}
