//! Which object each pointer was derived from, and where in it the pointer is.
//!
//! An access is tested against that object and no other, so one that lands in a neighbour is still
//! caught. Memory and integers do not carry provenance: a pointer that comes out of either is
//! looked up by its address, and one that goes in makes its object known for that.

use gantry_abi::ArgumentKind;
use gantry_abi::monitor::{Declaration, Extent, Inventory, Object, Request};
use gantry_ir::{
    Cast, EntityRef, EntitySet, Global, GlobalData, Inst, Op, PrimaryMap, Query, SecondaryMap,
    Slot, Space, Type, Value,
};
use gantry_spirv::{Note, Notes};
use smallvec::SmallVec;

use super::rewrite::{Rewriter, is_address};

/// Larger slots are never promoted, so what they hold at first is not undefined to the optimiser.
const MAX_CLEARED_BYTES: u64 = 1024;

/// An [`Extent`], as `i64` values.
#[derive(Clone, Copy)]
pub struct Provenance {
    pub offset: Value,
    pub readable: Value,
    pub writable: Value,
    pub object: Value,
}

impl Provenance {
    pub const WORDS: usize = 4;

    pub fn from_words([offset, readable, writable, object]: [Value; Self::WORDS]) -> Self {
        Self { offset, readable, writable, object }
    }

    pub fn words(self) -> [Value; Self::WORDS] {
        [self.offset, self.readable, self.writable, self.object]
    }
}

/// The index and the length of each inner array that a pointer was just subscripted from.
pub type Subscripts = SmallVec<[(Value, u64); 1]>;

pub fn declare_globals(
    globals: &PrimaryMap<Global, GlobalData>,
    notes: &Notes,
    inventory: &mut Inventory,
) -> SecondaryMap<Global, Option<Object>> {
    let mut objects = SecondaryMap::new();
    let checks = inventory.checks;
    for (global, data) in globals.iter().filter(|&(global, _)| Some(global) != notes.collectives) {
        let &GlobalData { space, size, home, .. } = data;
        let is_watched = match space {
            Space::Local => checks.races || checks.uninit,
            Space::Constant => false,
            _ => checks.races,
        };
        let flags = if is_watched { Object::WATCHED } else { 0 };
        objects[global] = Some(Object::new(inventory.objects.len(), flags));
        let name = data.name.clone();
        inventory.objects.push(Declaration::Variable { name, space, size, home: Some(home) });
    }
    objects
}

impl Rewriter<'_> {
    fn fixed(&mut self, extent: Extent) -> Provenance {
        let Extent { offset, readable, writable, object } = extent;
        Provenance::from_words([offset, readable, writable, object].map(|bits| self.word(bits)))
    }

    fn start_of(&mut self, object: Object, size: u64, is_writable: bool) -> Provenance {
        let writable = if is_writable { size } else { 0 };
        self.fixed(Extent { offset: 0, readable: size, writable, object: object.0.into() })
    }

    /// Gives the index of a new object.
    pub fn declare_private(&mut self, name: &str, size: u64) -> usize {
        let (name, space) = (name.into(), Space::Private);
        self.inventory.objects.push(Declaration::Variable { name, space, size, home: None });
        self.inventory.objects.len() - 1
    }

    /// Makes an object of each slot, but for those that hold requests to the runtime.
    pub fn declare_slots(&mut self) {
        let function = &*self.b.function;
        let mut requests = EntitySet::new();
        for call in function.values.values().filter(|inst| inst.op == Op::CallIndirect) {
            requests.extend(call.args.iter().filter_map(|&arg| match function.op(arg) {
                Op::SlotAddr(slot) => Some(slot),
                _ => None,
            }));
        }
        for slot in (0..function.slots.len()).map(Slot::new).filter(|&it| !requests.contains(it)) {
            let data = self.b.function.slots[slot].clone();
            let object = Object::new(self.declare_private(&data.name, data.size), Object::PRIVATE);
            self.slots[slot] = Some(self.start_of(object, data.size, true));
            let start = self.b.emit(Op::SlotAddr(slot), Type::ptr(Space::Private), &[]);
            let size = self.word(data.size);
            if data.size <= MAX_CLEARED_BYTES {
                self.fill(start, 0, size);
            }
            if self.checks.uninit {
                self.b.function.slots[slot].size *= 2;
                let shadow = self.b.ptr_add(start, size);
                self.fill(shadow, 0, size);
            }
        }
    }

    pub fn fill(&mut self, to: Value, byte: i64, bytes: Value) {
        let byte = self.b.int(Type::I8, byte);
        self.b.emit(Op::MemSet, Type::VOID, &[to, byte, bytes]);
    }

    pub fn provenance(&mut self, pointer: Value) -> Option<Provenance> {
        match self.b.function.bits(pointer) {
            Some(address) => Some(self.fixed(Extent::unknown(address))),
            None => self.provenances[pointer],
        }
    }

    pub fn provenance_or_trust(&mut self, pointer: Value) -> Provenance {
        self.provenance(pointer).unwrap_or_else(|| {
            let size = Extent::BOUNDLESS;
            self.fixed(Extent { offset: size / 2, readable: size, writable: size, object: 0 })
        })
    }

    /// The provenance of what the argument at this offset of the block points to, or is.
    fn argument(&mut self, offset: u64) -> Option<Provenance> {
        let kernel = self.shared.kernel;
        let index = kernel.arguments.iter().position(|it| u64::from(it.offset) == offset)?;
        match kernel.arguments[index].kind {
            ArgumentKind::Value => {
                let object = Object::new(Inventory::argument(index), 0);
                Some(self.start_of(object, kernel.arguments[index].size.into(), false))
            }
            ArgumentKind::Global | ArgumentKind::Constant | ArgumentKind::Local => {
                let place = |word| Extent::place(kernel, index) + 8 * word as u32;
                let word = |word| self.b.emit(Op::Argument(place(word)), Type::I64, &[]);
                Some(Provenance::from_words(std::array::from_fn(word)))
            }
            _ => None,
        }
    }

    /// For an instruction that neither accesses memory nor calls.
    pub fn derive_provenance(&mut self, value: Value, inst: &Inst) {
        let is_address_at = |this: &Self, index: usize| is_address(this.b.ty(inst.args[index]));
        if !is_address(inst.ty) {
            if !matches!(inst.op, Op::Compare(_)) {
                inst.args.iter().for_each(|&arg| self.escape(arg));
            }
            return;
        }
        self.provenances[value] = match (inst.op, inst.args.as_slice()) {
            (Op::SlotAddr(slot), _) => self.slots[slot],
            (Op::GlobalAddr(global), _) => self.shared.global_objects[global].map(|object| {
                let data = &self.shared.globals[global];
                self.start_of(object, data.size, data.space != Space::Constant)
            }),
            (Op::Argument(offset), _) => self.argument(offset.into()),
            (Op::Query(Query::Arguments), _) => self.argument(0),
            (Op::Query(_), _) => None,
            (Op::PtrAdd, &[base, bytes]) => self.displace(value, base, bytes),
            (Op::Convert(Cast::Bitcast), &[source]) if is_address_at(self, 0) => {
                self.subscripts[value] = self.subscripts[source].clone();
                self.provenance(source)
            }
            (Op::Select, &[condition, yes, no]) => {
                let [yes, no] = [yes, no].map(|pointer| self.provenance_or_trust(pointer).words());
                let word = |index: usize| self.b.select(condition, yes[index], no[index]);
                Some(Provenance::from_words(std::array::from_fn(word)))
            }
            _ => {
                inst.args.iter().for_each(|&arg| self.escape(arg));
                Some(self.trace(value))
            }
        };
    }

    fn displace(&mut self, value: Value, base: Value, bytes: Value) -> Option<Provenance> {
        let known = self.b.function.signed(bytes);
        if let (Op::Query(Query::Arguments), Some(offset)) = (self.b.function.op(base), known)
            && self.shared.kernel.arguments.iter().any(|it| i64::from(it.offset) == offset)
        {
            return self.argument(offset as u64);
        }
        if let Some(&Note::Element { array, index, length, array_bytes }) =
            self.notes.values.get(&value)
        {
            self.subscripts[value] = self.subscripts[array].clone();
            let size = self.provenance(array).and_then(|it| self.b.function.bits(it.readable));
            // An array of one is how C once spelt a flexible member.
            if size != Some(array_bytes) && length > 1 {
                self.subscripts[value].push((index, length));
            }
        } else if known.is_some_and(|member| member >= 0) {
            self.subscripts[value] = self.subscripts[base].clone();
        }
        let from = self.provenance(base)?;
        Some(Provenance { offset: self.add(from.offset, bytes), ..from })
    }

    /// Looks `pointer` up by its address.
    pub fn trace(&mut self, pointer: Value) -> Provenance {
        let answer = self.temporary(size_of::<Extent>() as u32);
        self.ask(Request::Trace, 0, None, &[pointer, answer]);
        Provenance::from_words(std::array::from_fn(|word| {
            let at = self.b.ptr_offset(answer, 8 * word as i64);
            self.b.load(Type::I64, at)
        }))
    }

    /// Only the code knows where local and private objects are. Does nothing for other values.
    pub fn escape(&mut self, value: Value) {
        if !matches!(self.b.ty(value).space(), Some(Space::Global | Space::Constant))
            && let Some(Provenance { offset, object, .. }) = self.provenances[value]
        {
            self.ask(Request::Escape, 0, Some(object), &[offset, value]);
        }
    }
}
