//! Guards each access to memory, and keeps its shadow.
//!
//! ```text
//! v = load p   =>   v = 0
//!                   if fits(p) { shadow = touch(p) } else if !judge(p) { goto after }
//!                   v = load p; taint(v) = load shadow == 0
//!                   after:
//! ```
//!
//! What is known as the kernel is read, as it is for most private accesses, costs no branch.

use gantry_abi::monitor::{Access, Action, Object, Request};
use gantry_ir::{
    AtomicOp, BinOp, Block, Building, Cast, Cond, Edge, Inst, Op, Scalar, Space, Type, Value,
};
use gantry_spirv::Note;

use super::provenance::Provenance;
use super::rewrite::{Rewriter, is_address};
use super::taint;

/// The bits of a sampler that are all clear if it does not say what lies outside the image.
const ADDRESSING_BITS: u64 = 0b1110;

/// One range of memory that an instruction reaches.
#[derive(Clone, Copy)]
struct Target {
    pointer: Value,
    bytes: Value,
    provenance: Option<Provenance>,
    access: Access,
    site: u32,
}

/// A byte for each of a target's, which is 0 until that is written.
#[derive(Clone, Copy)]
struct Shadow {
    exists: Value,
    pointer: Value,
}

/// Shadows are told apart from no other memory.
const SHADOW: Type = Type::ptr(Space::Generic);

impl Rewriter<'_> {
    fn target(&mut self, pointer: Value, bytes: Value, access: Access) -> Target {
        self.require_written(pointer);
        let provenance = self.provenance(pointer);
        Target { pointer, bytes, provenance, access, site: self.site(Action::Access(access)) }
    }

    /// A load, a store or an atomic operation.
    pub fn access(&mut self, value: Value, inst: &Inst) {
        let (pointer, operands) = (inst.args[0], &inst.args[1..]);
        let ty = operands.first().map_or(inst.ty, |&operand| self.b.ty(operand));
        let access = self.describe(value, inst.op, ty);
        let bytes = self.word(ty.bytes().into());
        let target = self.target(pointer, bytes, access);
        operands.iter().for_each(|&operand| self.prepare_to_store(operand, target));
        if target.provenance.is_none() {
            return self.b.keep(value);
        }

        let result = (!inst.ty.is_void()).then(|| self.zeroed_variable(inst.ty));
        let taint =
            (self.checks.uninit && access.reads).then(|| self.zeroed_variable(taint::type_for(ty)));
        let stored = operands.first().copied().filter(|_| !access.is_atomic);
        let digest = stored.filter(|_| self.checks.races).map(|stored| self.digest(stored));
        self.guard(target, digest, |this, shadow| {
            this.when(shadow.exists, |this| {
                if let Some(taint) = taint {
                    let found = this.read_shadow(target, shadow.pointer, ty);
                    this.b.write(taint, found);
                }
                if access.writes {
                    this.write_shadow(shadow.pointer, ty, stored);
                }
            });
            let done = this.b.push(inst.clone());
            result.into_iter().for_each(|result| this.b.write(result, done));
        });

        let Some(result) = result else { return };
        self.b.function.values[value] =
            Inst { location: inst.location, ..Inst::new(Op::Read(result), inst.ty, &[]) };
        self.b.keep(value);
        self.taints[value] = taint.map(|taint| self.b.read(taint));
        if is_address(inst.ty) {
            self.provenances[value] = Some(self.trace(value));
        }
        // Such an update makes a new value of the old one, whether or not the item looks at it.
        if matches!(inst.op, Op::Atomic(op) if !matches!(op, AtomicOp::Load | AtomicOp::Swap)) {
            self.require_written(value);
        }
    }

    fn describe(&self, value: Value, op: Op, ty: Type) -> Access {
        let is_used = self.used.contains(value);
        match op {
            Op::Load(how) | Op::Store(how) => {
                let reads = matches!(op, Op::Load(_));
                let (is_volatile, acquires) = (how.volatile, how.volatile && reads);
                Access {
                    reads,
                    writes: !reads,
                    is_volatile,
                    acquires,
                    align: how.align,
                    ..Access::default()
                }
            }
            _ => Access {
                reads: op != Op::Atomic(AtomicOp::Store),
                writes: op != Op::Atomic(AtomicOp::Load),
                is_atomic: true,
                acquires: is_used,
                align: ty.bytes() as u8,
                ..Access::default()
            },
        }
    }

    fn prepare_to_store(&mut self, stored: Value, target: Target) {
        self.escape(stored);
        match target.provenance {
            // This is a request to the runtime, which may write through any pointer in it.
            None => self.assume_written(stored),
            // A private vector is given its lanes one by one.
            Some(Provenance { object, .. })
                if self.b.ty(stored).is_vector() && self.taints[stored].is_some() =>
            {
                let is_private = self.has_bits(object, Object::PRIVATE.into());
                let is_shared = self.b.not(is_private);
                return self.when(is_shared, |this| this.require_written(stored));
            }
            Some(_) => {}
        }
        self.require_written(stored);
    }

    /// Gives the taint of a `ty` that has this shadow. A lane is written if any of its bytes is.
    fn read_shadow(&mut self, target: Target, shadow: Value, ty: Type) -> Value {
        let marks = self.b.load(ty.as_int(), shadow);
        let is_unwritten = self.b.compare_imm(Cond::Eq, marks, 0);
        let any = self.any_lane(is_unwritten);
        self.when(any, |this| _ = this.ask_about(Request::Unwritten, target, None));
        let [site, clean] = [target.site, 0].map(|it| self.b.int(taint::type_for(ty), it.into()));
        self.b.select(is_unwritten, site, clean)
    }

    fn write_shadow(&mut self, shadow: Value, ty: Type, stored: Option<Value>) {
        let marks = match stored.and_then(|stored| self.taints[stored]).filter(|_| ty.is_vector()) {
            Some(taint) => {
                let is_clean = self.b.compare_imm(Cond::Eq, taint, 0);
                self.b.convert(Cast::SExt, ty.as_int().scalar, is_clean)
            }
            None => self.b.int(ty.as_int(), -1),
        };
        self.b.store(shadow, marks);
    }

    /// A copy or a fill. A copy takes the shadow along, since a struct has padding.
    pub fn bulk_access(&mut self, value: Value, inst: &Inst) {
        let (to, source, bytes) = (inst.args[0], inst.args[1], inst.args[2]);
        self.require_written(bytes);
        let is_copy = inst.op == Op::MemCopy;
        let to = self.target(to, bytes, Access { writes: true, is_copy, ..Access::default() });
        if !is_copy {
            return self.guard(to, None, |this, shadow| {
                this.when(shadow.exists, |this| this.fill(shadow.pointer, -1, bytes));
                this.b.keep(value);
            });
        }
        let from = self.target(source, bytes, Access { reads: true, is_copy, ..Access::default() });
        let is_published =
            matches!(self.b.ty(to.pointer).space(), Some(Space::Global | Space::Local));
        self.guard(from, None, |this, old| {
            if is_published && to.provenance.is_some() {
                this.when(old.exists, |this| {
                    _ = this.ask_about(Request::Publish, from, Some(old.pointer))
                });
            }
            this.guard(to, Some(source), |this, new| {
                this.when(new.exists, |this| {
                    this.when(old.exists, |this| {
                        this.b.emit(Op::MemCopy, Type::VOID, &[new.pointer, old.pointer, bytes]);
                    });
                    let is_all_written = this.negate(old.exists);
                    this.when(is_all_written, |this| this.fill(new.pointer, -1, bytes));
                });
                this.b.keep(value);
            });
        });
    }

    fn negate(&mut self, truth: Value) -> Value {
        match self.b.function.bits(truth) {
            Some(known) => self.b.truth(known == 0),
            None => self.b.not(truth),
        }
    }

    /// Marks all of a private object as written, if `value` points into one.
    pub fn assume_written(&mut self, value: Value) {
        let Some(provenance) = self.provenances[value].filter(|_| self.checks.uninit) else {
            return;
        };
        let is_private = self.has_bits(provenance.object, Object::PRIVATE.into());
        self.when(is_private, |this| {
            let distance = this.b.binary(BinOp::Sub, provenance.readable, provenance.offset);
            let shadow = this.b.ptr_add(value, distance);
            this.fill(shadow, -1, provenance.readable);
        });
    }

    /// Asks with the target's offset and length, and one more operand.
    fn ask_about(&mut self, request: Request, target: Target, last: Option<Value>) -> Value {
        let Provenance { offset, object, .. } = self.provenance_or_trust(target.pointer);
        let last = last.unwrap_or_else(|| self.word(0));
        self.ask(request, target.site, Some(object), &[offset, target.bytes, last])
    }

    /// Emits `access` to run unless the target is out of bounds.
    fn guard(
        &mut self,
        target: Target,
        digest: Option<Value>,
        access: impl FnOnce(&mut Self, Shadow),
    ) {
        let none = Shadow { exists: self.b.truth(false), pointer: self.b.int(SHADOW, 0) };
        let Some(provenance) = target.provenance else { return access(self, none) };
        let fits = self.fits(target, provenance);
        if self.b.function.bits(fits) == Some(1) && self.subscripts[target.pointer].is_empty() {
            let shadow = self.touch(target, provenance, digest);
            return access(self, shadow);
        }
        let [inside, outside, allowed, after] = [(); 4].map(|()| self.b.function.add_block());
        let [exists, pointer] =
            [Type::BOOL, SHADOW].map(|ty| self.b.function.add_param(allowed, ty));
        let onward = |shadow: Shadow| Edge::new(allowed, &[shadow.exists, shadow.pointer]);
        self.b.branch(fits, inside, outside);

        self.b.block = outside;
        let verdict = self.ask_about(Request::Judge, target, Some(target.pointer));
        let is_allowed = self.b.compare_imm(Cond::Ne, verdict, 0);
        self.b.branch(is_allowed, onward(none), after);

        self.b.block = inside;
        self.test_subscripts(target, provenance, after);
        let shadow = self.touch(target, provenance, digest);
        self.b.jump(onward(shadow));

        self.b.block = allowed;
        access(
            self,
            Shadow { exists: if self.checks.uninit { exists } else { none.exists }, pointer },
        );
        self.b.jump(after);
        self.b.block = after;
    }

    /// Whether the target is aligned and lies within what its object allows.
    fn fits(&mut self, target: Target, provenance: Provenance) -> Value {
        let offset = provenance.offset;
        let size = if target.access.writes { provenance.writable } else { provenance.readable };
        let align = if self.checks.bounds { u64::from(target.access.align.max(1)) } else { 1 };
        let b = &mut self.b;
        match [offset, size, target.bytes].map(|value| b.function.bits(value)) {
            [Some(offset), Some(size), Some(bytes)] => b.truth(
                offset.checked_add(bytes).is_some_and(|end| end <= size) && offset % align == 0,
            ),
            [.., Some(bytes @ 1..)] => {
                // A misaligned offset rotates into a huge one, so one comparison does for both.
                let least = b.binary_imm(BinOp::UMax, size, bytes as i64 - 1);
                let starts =
                    b.binary_imm(BinOp::Add, least, (align as i64).wrapping_sub(bytes as i64));
                let starts = b.binary_imm(BinOp::LShr, starts, align.ilog2().into());
                let start = b.binary_imm(BinOp::RotL, offset, (64 - i64::from(align.ilog2())) % 64);
                b.compare(Cond::ULt, start, starts)
            }
            _ => {
                let start = b.binary(BinOp::UMin, offset, size);
                let room = b.binary(BinOp::Sub, size, start);
                b.compare(Cond::ULe, target.bytes, room)
            }
        }
    }

    fn test_subscripts(&mut self, target: Target, provenance: Provenance, refused: Block) {
        if !self.checks.bounds || self.b.function.bits(target.bytes).is_none() {
            return;
        }
        for (index, length) in self.subscripts[target.pointer].clone() {
            let [inside, outside] = [(); 2].map(|()| self.b.function.add_block());
            let length = self.word(length);
            let is_inside = self.b.compare(Cond::ULt, index, length);
            self.b.branch(is_inside, inside, outside);
            self.b.block = outside;
            self.ask(Request::Subscript, target.site, Some(provenance.object), &[index, length]);
            self.b.jump(refused);
            self.b.block = inside;
        }
    }

    /// Tells the monitor of an access that is in bounds, if it wants to know, and finds its shadow.
    fn touch(&mut self, target: Target, provenance: Provenance, digest: Option<Value>) -> Shadow {
        let (exists, pointer) = (self.zeroed_variable(Type::BOOL), self.zeroed_variable(SHADOW));
        let space = self.b.ty(target.pointer).space();
        if self.checks.watch_accesses() && space != Some(Space::Private) {
            let is_watched = self.has_bits(provenance.object, Object::WATCHED.into());
            self.when(is_watched, |this| {
                let address = this.ask_about(Request::Touch, target, digest);
                let (found, shadow) = (
                    this.b.compare_imm(Cond::Ne, address, 0),
                    this.b.bitcast(SHADOW.scalar, address),
                );
                this.b.write(exists, found);
                this.b.write(pointer, shadow);
            });
        }
        if self.checks.uninit && matches!(space, Some(Space::Private | Space::Generic)) {
            let is_private = self.has_bits(provenance.object, Object::PRIVATE.into());
            let shadow = self.b.ptr_add(target.pointer, provenance.readable);
            let shadow = self.b.bitcast(SHADOW.scalar, shadow);
            if space == Some(Space::Private) || self.b.function.bits(is_private) == Some(1) {
                return Shadow { exists: is_private, pointer: shadow };
            }
            self.when(is_private, |this| {
                this.b.write(exists, is_private);
                this.b.write(pointer, shadow);
            });
        }
        let exists = if self.checks.uninit { self.b.read(exists) } else { self.b.truth(false) };
        Shadow { exists, pointer: self.b.read(pointer) }
    }

    /// An `i64` that is unlikely to be the same for different values.
    fn digest(&mut self, value: Value) -> Value {
        let (ty, zero) = (self.b.ty(value), self.word(0));
        let b = &mut self.b;
        let bits = b.bitcast(ty.as_int().scalar, value);
        (0..ty.lanes).fold(zero, |so_far, lane| {
            let lane = b.extract(bits, lane);
            let (lane, so_far) =
                (b.resize(Cast::ZExt, Scalar::I64, lane), b.binary_imm(BinOp::Mul, so_far, 31));
            b.binary(BinOp::Add, so_far, lane)
        })
    }

    /// Tells the monitor of the access that a call makes. Gives the taint of the pixel read.
    pub fn image_access(&mut self, note: Note) -> Option<Value> {
        let (image, coordinates, detail, writes) = match note {
            Note::ReadsImage { image, coordinates, sampler } => {
                (image, coordinates, sampler, false)
            }
            Note::WritesImage { image, coordinates, colour } => {
                // The format may have no use for the other channels.
                let taint = self.taints[colour].map(|taint| self.b.extract(taint, 0));
                taint.into_iter().for_each(|taint| self.require_clean(taint));
                (image, coordinates, self.digest(colour), true)
            }
            Note::WritesBlock { image } => {
                let access = Access { writes: true, is_copy: true, ..Access::default() };
                let site = self.site(Action::Access(access));
                self.ask(Request::Pixel, site, None, &[image]);
                return None;
            }
            Note::Element { .. } => return None,
        };
        coordinates.into_iter().for_each(|coordinate| self.require_written(coordinate));
        let has_floats = self.b.ty(coordinates[0]).is_float();
        let site = self.site(Action::Access(Access {
            reads: !writes,
            writes,
            has_floats,
            ..Access::default()
        }));
        let is_wanted = if writes || self.checks.watch_accesses() {
            self.b.truth(true)
        } else {
            let is_confined = self.has_bits(detail, ADDRESSING_BITS);
            self.negate(is_confined)
        };
        let taint = self.zeroed_variable(Type::I32);
        self.when(is_wanted, |this| {
            let [x, y, z] = coordinates;
            let (first, second) = (this.pair(x, y), this.pair(z, detail));
            let is_unwritten = this.ask(Request::Pixel, site, None, &[image, first, second]);
            let is_unwritten = this.b.convert(Cast::Trunc, Scalar::I32, is_unwritten);
            let found = this.b.binary_imm(BinOp::Mul, is_unwritten, site.into());
            this.b.write(taint, found);
        });
        (self.checks.uninit && !writes).then(|| self.b.read(taint))
    }

    /// The low 32 bits of each, in one word.
    fn pair(&mut self, low: Value, high: Value) -> Value {
        let b = &mut self.b;
        let [low, high] = [low, high].map(|half| {
            let bits = b.bitcast(b.ty(half).as_int().scalar, half);
            b.resize(Cast::ZExt, Scalar::I64, bits)
        });
        let high = b.binary_imm(BinOp::Shl, high, 32);
        b.binary(BinOp::Or, low, high)
    }
}
