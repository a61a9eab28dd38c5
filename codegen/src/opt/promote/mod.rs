//! Moves slots that are only accessed at constant offsets into SSA values.
//!
//! ```text
//! store.f32 slot0 + 4, v1;  memcopy slot1, slot0, 8;  v2 = load.i32 slot1 + 4   =>   v2 = bitcast v1
//! ```
//!
//! A slot is cut into cells, each a variable. An access that is not exactly a cell takes lanes or
//! bits from those that it overlaps, so unions and casts of pointers do not keep a slot in memory.
//! Leaves: SSA form, the edges unchanged, and the other slots numbered anew.

mod cells;
mod copies;
mod select;
mod tables;
mod uses;
mod volatiles;

use cells::Cells;
pub use copies::read_originals;
use gantry_ir::edit::drop_unused_slots;
use gantry_ir::{
    Builder, Cast, Cfg, EntitySet, Function, Op, SecondaryMap, Slot, Type, Value, ssa,
};
pub use select::select_elements;

/// The longest copy or fill that is done cell by cell.
const MAX_BULK_BYTES: i64 = 1024;

/// How often cells are carried both ways along the copies between slots.
const COPY_ROUNDS: usize = 2;

/// A slot and an offset. An offset outside the slot names a cell like any other.
type SlotOffset = (Slot, i64);

/// Tells whether a slot is gone.
pub fn promote(function: &mut Function) -> bool {
    ssa::construct(function);
    if function.slots.is_empty() {
        return false;
    }
    let cfg = Cfg::new(function);
    tables::share_tables(function, &cfg);
    volatiles::relax_volatiles(function, &cfg);
    let survey = Survey::new(function, &cfg);
    let slots = function.slots.len();
    if function.slots.keys().any(|slot| !survey.pinned.contains(slot)) {
        let cells = survey.cut_into_cells(function);
        let promoter = Promoter { survey, cells };
        for &block in cfg.order() {
            let insts = std::mem::take(&mut function.blocks[block].insts);
            let mut out = Builder::new(function, block);
            insts.into_iter().for_each(|value| promoter.rewrite(&mut out, value));
        }
        function.forward_copies();
        ssa::construct(function);
        drop_unused_slots(function, &cfg);
    }
    function.slots.len() < slots
}

#[derive(Default)]
struct Survey {
    places: SecondaryMap<Value, Option<SlotOffset>>,
    /// The slots that must stay in memory.
    pinned: EntitySet<Slot>,
    accesses: Vec<(SlotOffset, Type)>,
    /// To, from and length of the copies that read a slot.
    copies: Vec<(Option<SlotOffset>, SlotOffset, i64)>,
}

impl Survey {
    fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut survey = Self::default();
        for &block in cfg.order() {
            for &value in &function.blocks[block].insts {
                let understood = survey.note(function, value);
                function.args(value)[understood..].iter().for_each(|&arg| survey.pin(arg));
            }
            function.blocks[block].terminator.uses().for_each(|value| survey.pin(value));
        }
        survey
    }

    fn pin(&mut self, pointer: Value) {
        self.pinned.extend(self.places[pointer].map(|(slot, _)| slot));
    }

    /// Gives the number of leading operands that may be addresses of a promoted slot.
    fn note(&mut self, function: &Function, value: Value) -> usize {
        let (args, ty) = (function.args(value), function.ty(value));
        let place = args.first().and_then(|&pointer| self.places[pointer]);
        let length = || function.signed(args[2]).filter(|it| (0..=MAX_BULK_BYTES).contains(it));
        match (function.op(value), place) {
            (Op::SlotAddr(slot), _) => {
                self.places[value] = Some((slot, 0));
                return 0;
            }
            (Op::PtrAdd, Some((slot, offset)))
                if let Some(Ok(more)) = function.signed(args[1]).map(i32::try_from) =>
            {
                self.places[value] = Some((slot, offset + i64::from(more)));
            }
            (Op::Convert(Cast::Bitcast), Some(_)) if ty.is_ptr() => self.places[value] = place,
            (Op::Load(access), Some(place)) if !access.volatile => self.accesses.push((place, ty)),
            (Op::Store(access), Some(place)) if !access.volatile => {
                self.accesses.push((place, function.ty(args[1])));
            }
            (Op::MemSet, Some(_)) if length().is_some() && function.bits(args[1]).is_some() => {}
            (Op::MemCopy, _) if let Some(length) = length() => {
                self.copies.extend(self.places[args[1]].map(|from| (place, from, length)));
                return 2;
            }
            _ => return 0,
        }
        1
    }

    fn is_promoted(&self, (slot, _): SlotOffset) -> bool {
        !self.pinned.contains(slot)
    }

    /// Gives a cell to every byte that is read. The widest accesses choose first.
    fn cut_into_cells(&self, function: &mut Function) -> SecondaryMap<Slot, Cells> {
        let mut cells = SecondaryMap::<Slot, Cells>::new();
        let mut accesses = self.accesses.clone();
        accesses.retain(|&(place, _)| self.is_promoted(place));
        accesses.sort_by_key(|&(place, ty)| (std::cmp::Reverse(ty.bytes()), place));
        accesses.dedup();
        for ((slot, offset), ty) in accesses {
            cells[slot].cover_access(function, offset, ty);
        }
        // A temporary that is only copied takes the cells of its neighbours, not arbitrary ones.
        let both_ways = self.copies.iter().chain(self.copies.iter().rev());
        for &(to, from, length) in both_ways.cycle().take(2 * COPY_ROUNDS * self.copies.len()) {
            let Some(to) = to.filter(|&to| self.is_promoted(to) && self.is_promoted(from)) else {
                continue;
            };
            for (model, (slot, start)) in [(from, to), (to, from)] {
                for (offset, ty) in cells[model.0].pieces(model.1, length) {
                    cells[slot].claim(function, start + offset, ty);
                }
            }
        }
        for &(_, from @ (slot, start), length) in &self.copies {
            if self.is_promoted(from) {
                let unit = function.slots[slot].align;
                cells[slot].cover_bytes(function, start, length, unit);
            }
        }
        cells
    }
}

struct Promoter {
    survey: Survey,
    cells: SecondaryMap<Slot, Cells>,
}

impl Promoter {
    fn place(&self, pointer: Value) -> Option<(&Cells, i64)> {
        let place = self.survey.places[pointer].filter(|&place| self.survey.is_promoted(place))?;
        Some((&self.cells[place.0], place.1))
    }

    fn rewrite(&self, out: &mut Builder<'_>, value: Value) {
        if self.place(value).is_some() {
            return;
        }
        let args = &out.function.values[value].args;
        if args.iter().all(|&arg| self.place(arg).is_none()) {
            return out.keep(value);
        }
        let inst = out.function.values[value].clone();
        out.location = inst.location;
        match (inst.op, inst.args.as_slice()) {
            (Op::Load(_), &[from]) => {
                let loaded = self.load(out, from, 0, inst.ty);
                out.function.replace(value, loaded);
            }
            (Op::Store(_), &[to, stored]) => self.store(out, to, 0, stored),
            (Op::MemSet | Op::MemCopy, &[to, source, length]) => {
                let (cells, start) = self.place(to).or(self.place(source)).expect("one is a slot");
                let length = out.function.signed(length).expect("the survey saw a constant");
                for (offset, ty) in cells.pieces(start, length) {
                    let piece = match out.function.bits(source) {
                        Some(byte) if inst.op == Op::MemSet => {
                            out.function.constant(ty, u64::from_ne_bytes([byte as u8; 8]))
                        }
                        _ => self.load(out, source, offset, ty),
                    };
                    self.store(out, to, offset, piece);
                }
            }
            _ => unreachable!("any other use pins the slot"),
        }
    }

    fn load(&self, out: &mut Builder<'_>, pointer: Value, offset: i64, ty: Type) -> Value {
        match self.place(pointer) {
            Some((cells, start)) => cells.read(out, start + offset, ty),
            None => {
                let address = out.ptr_offset(pointer, offset);
                out.load(ty, address)
            }
        }
    }

    fn store(&self, out: &mut Builder<'_>, pointer: Value, offset: i64, value: Value) {
        match self.place(pointer) {
            Some((cells, start)) => cells.write(out, start + offset, value),
            None => {
                let address = out.ptr_offset(pointer, offset);
                out.store(address, value);
            }
        }
    }
}
