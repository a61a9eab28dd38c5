//! Appends instructions to a block. It works out result types, and simplifies nothing.

use crate::{
    Access, BinOp, Block, Cast, Cond, Edge, Function, Inst, Lanes, Location, Op, Query, Scalar,
    SlotData, Space, Terminator, Type, UnOp, Value, Variable, Wrap,
};

pub struct Builder<'f> {
    pub function: &'f mut Function,
    /// The block that instructions are appended to.
    pub block: Block,
    /// The location that they are given.
    pub location: Location,
}

impl<'f> Builder<'f> {
    pub fn new(function: &'f mut Function, block: Block) -> Self {
        Self { function, block, location: Location::default() }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    /// Appends `inst` as it is.
    pub fn push(&mut self, inst: Inst) -> Value {
        let value = self.function.values.push(inst);
        self.keep(value);
        value
    }

    /// Appends an instruction that exists and is in no block.
    pub fn keep(&mut self, value: Value) {
        self.function.blocks[self.block].insts.push(value);
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.push(Inst { location: self.location, ..Inst::new(op, ty, args) })
    }

    /// An integer, pointer or truth value in every lane.
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.function.constant(ty, value as u64)
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let bits = match ty.scalar {
            Scalar::F32 => u64::from((value as f32).to_bits()),
            _ => value.to_bits(),
        };
        self.function.constant(ty, bits)
    }

    pub fn truth(&mut self, value: bool) -> Value {
        self.int(Type::BOOL, value.into())
    }

    pub fn unary(&mut self, op: UnOp, a: Value) -> Value {
        self.emit(Op::Unary(op), self.ty(a), &[a])
    }

    pub fn binary(&mut self, op: BinOp, a: Value, b: Value) -> Value {
        self.binary_with(op, Wrap::MAY, a, b)
    }

    pub fn binary_with(&mut self, op: BinOp, wrap: Wrap, a: Value, b: Value) -> Value {
        let value = self.emit(Op::Binary(op), self.ty(a), &[a, b]);
        self.function.values[value].wrap = wrap;
        value
    }

    /// An integer operation whose second operand is a constant.
    pub fn binary_imm(&mut self, op: BinOp, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.binary(op, a, b)
    }

    /// Flips every bit of an integer or truth value.
    pub fn not(&mut self, a: Value) -> Value {
        self.binary_imm(BinOp::Xor, a, -1)
    }

    pub fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        self.emit(Op::Fma, self.ty(a), &[a, b, c])
    }

    pub fn compare(&mut self, cond: Cond, a: Value, b: Value) -> Value {
        self.emit(Op::Compare(cond), self.ty(a).with_scalar(Scalar::Bool), &[a, b])
    }

    pub fn compare_imm(&mut self, cond: Cond, a: Value, b: i64) -> Value {
        let b = self.int(self.ty(a), b);
        self.compare(cond, a, b)
    }

    pub fn convert(&mut self, cast: Cast, to: Scalar, a: Value) -> Value {
        self.emit(Op::Convert(cast), self.ty(a).with_scalar(to), &[a])
    }

    /// The same bits as lanes of `to`; `a` itself if they already are.
    pub fn bitcast(&mut self, to: Scalar, a: Value) -> Value {
        if self.ty(a).scalar == to { a } else { self.convert(Cast::Bitcast, to, a) }
    }

    /// Truncates an integer, or widens it by `extend`, or leaves it.
    pub fn resize(&mut self, extend: Cast, to: Scalar, a: Value) -> Value {
        match self.ty(a).scalar.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => self.convert(extend, to, a),
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.convert(Cast::Trunc, to, a),
        }
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// A scalar in each of `lanes`, which may be one.
    pub fn splat(&mut self, lanes: u8, scalar: Value) -> Value {
        let ty = self.ty(scalar).with_lanes(lanes);
        match self.function.op(scalar) {
            _ if lanes == 1 => scalar,
            op if op.is_floating() => self.function.intern(op, ty),
            _ => self.emit(Op::Splat, ty, &[scalar]),
        }
    }

    /// Joins one or more scalars and vectors.
    pub fn build(&mut self, parts: &[Value]) -> Value {
        if let [only] = *parts {
            return only;
        }
        let lanes = parts.iter().map(|&part| self.ty(part).lanes).sum();
        self.emit(Op::Build, self.ty(parts[0]).with_lanes(lanes), parts)
    }

    pub fn extract(&mut self, vector: Value, lane: u8) -> Value {
        self.slice(vector, lane, 1)
    }

    /// `lanes` lanes from `first` on, which may be all of them.
    pub fn slice(&mut self, vector: Value, first: u8, lanes: u8) -> Value {
        let ty = self.ty(vector);
        if ty.lanes == lanes {
            return vector;
        }
        self.emit(Op::Extract(first), ty.with_lanes(lanes), &[vector])
    }

    /// Combines all lanes, a power of two of them, by halves.
    pub fn reduce(&mut self, op: BinOp, mut vector: Value) -> Value {
        while let half @ 1.. = self.ty(vector).lanes / 2 {
            let [low, high] = [0, half].map(|first| self.slice(vector, first, half));
            vector = self.binary(op, low, high);
        }
        vector
    }

    pub fn shuffle(&mut self, a: Value, b: Value, picks: &[u8]) -> Value {
        let ty = self.ty(a).with_lanes(picks.len() as u8);
        self.emit(Op::Shuffle(Lanes::new(picks)), ty, &[a, b])
    }

    pub fn ptr_add(&mut self, pointer: Value, offset: Value) -> Value {
        self.emit(Op::PtrAdd, self.ty(pointer), &[pointer, offset])
    }

    pub fn ptr_offset(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let offset = self.int(self.ty(pointer).as_int(), bytes);
        self.ptr_add(pointer, offset)
    }

    pub fn query(&mut self, query: Query) -> Value {
        let ty = match query {
            Query::Launch | Query::Arguments => Type::ptr(Space::Constant),
            _ => Type::I64,
        };
        self.emit(Op::Query(query), ty, &[])
    }

    pub fn load(&mut self, ty: Type, pointer: Value) -> Value {
        self.emit(Op::Load(Access::PLAIN), ty, &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        self.emit(Op::Store(Access::PLAIN), Type::VOID, &[pointer, value]);
    }

    /// Like [`Self::load`], but it also reads the truth values that [`Self::store_any`] wrote.
    pub fn load_any(&mut self, ty: Type, pointer: Value) -> Value {
        if !ty.is_bool() {
            return self.load(ty, pointer);
        }
        let bytes = self.load(ty.with_scalar(Scalar::I8), pointer);
        self.compare_imm(Cond::Ne, bytes, 0)
    }

    /// Like [`Self::store`], but it also takes truth values, as a byte each.
    pub fn store_any(&mut self, pointer: Value, value: Value) {
        let is_bool = self.ty(value).is_bool();
        let stored = if is_bool { self.convert(Cast::ZExt, Scalar::I8, value) } else { value };
        self.store(pointer, stored);
    }

    /// The address of new private memory for a value of type `ty`.
    pub fn slot(&mut self, ty: Type) -> Value {
        let data = SlotData { name: "".into(), size: ty.bytes().into(), align: 64 };
        let slot = self.function.slots.push(data);
        self.emit(Op::SlotAddr(slot), Type::ptr(Space::Private), &[])
    }

    pub fn variable(&mut self, ty: Type) -> Variable {
        self.function.variables.push(ty)
    }

    pub fn read(&mut self, variable: Variable) -> Value {
        self.emit(Op::Read(variable), self.function.variables[variable], &[])
    }

    pub fn write(&mut self, variable: Variable, value: Value) {
        self.emit(Op::Write(variable), Type::VOID, &[value]);
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        self.function.blocks[self.block].terminator = terminator;
    }

    pub fn jump(&mut self, to: impl Into<Edge>) {
        self.terminate(Terminator::Jump(to.into()));
    }

    pub fn branch(&mut self, condition: Value, yes: impl Into<Edge>, no: impl Into<Edge>) {
        self.terminate(Terminator::Branch(condition, [yes.into(), no.into()]));
    }
}

/// Whatever emits code through a [`Builder`], which may be the builder itself.
pub trait Building<'f>: Sized {
    fn builder(&mut self) -> &mut Builder<'f>;

    /// Has `then` emit code that runs only if `condition` holds.
    fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let b = self.builder();
        match b.function.bits(condition) {
            Some(0) => {}
            Some(_) => then(self),
            None => {
                let [taken, after] = [(); 2].map(|()| b.function.add_block());
                b.branch(condition, taken, after);
                b.block = taken;
                then(self);
                self.builder().jump(after);
                self.builder().block = after;
            }
        }
    }
}

impl<'f> Building<'f> for Builder<'f> {
    fn builder(&mut self) -> &mut Self {
        self
    }
}
