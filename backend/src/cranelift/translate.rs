//! Writes low-level IR as Cranelift's, nearly one instruction for one.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, Opcode, types};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_entity::{EntityRef, SecondaryMap};
use gantry_ir::{AtomicOp, BinOp, Cast, Cond, Scalar, Type, UnOp};
use smallvec::SmallVec;

use crate::lir::{ANY, Block, Function, Inst, Memory, Op, Terminator, Value, WORDS, lane_of};

const X86: bool = cfg!(target_arch = "x86_64");

/// Gives the slot where marks leave their operand.
pub fn translate(
    source: &Function,
    isa: &dyn TargetIsa,
    has_avx: bool,
    target: &mut clif::Function,
) -> clif::StackSlot {
    let convention = if X86 { CallConv::SystemV } else { isa.default_call_conv() };
    target.signature = signature(source, convention, source.params(), source.result);
    // An instruction's source location is the number of the value that it is for.
    target.params.ensure_base_srcloc(clif::SourceLoc::new(0));
    let kind = clif::StackSlotKind::ExplicitSlot;
    let is_marked = source.values.values().any(|inst| matches!(inst.op, Op::Mark(_)));
    let anchor =
        target.create_sized_stack_slot(clif::StackSlotData::new(kind, 8 * u32::from(is_marked), 3));
    let staging =
        target.create_sized_stack_slot(clif::StackSlotData::new(kind, source.staging_bytes, 4));
    let mut values = SecondaryMap::with_capacity(source.values.len());
    for data in source.blocks.values() {
        let block = target.dfg.make_block();
        for &param in &data.params {
            values[param] = Some(target.dfg.append_block_param(block, clif_type(source[param].ty)));
        }
    }
    let mut translator = Translator {
        source,
        cursor: FuncCursor::new(target),
        values,
        staging,
        anchor,
        is_marked,
        hides_loads: X86 && !has_avx,
    };
    for &block in &source.layout {
        translator.block(block);
    }
    anchor
}

fn signature(
    source: &Function,
    convention: CallConv,
    params: &[Value],
    result: Option<Type>,
) -> clif::Signature {
    let param = |ty| clif::AbiParam::new(clif_type(ty));
    clif::Signature {
        params: params.iter().map(|&value| param(source[value].result())).collect(),
        returns: result.into_iter().map(param).collect(),
        call_conv: convention,
    }
}

/// A vector type fills its register, however few lanes `ty` has.
fn clif_type(ty: Type) -> clif::Type {
    let lane = match ty.scalar {
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
        int => clif::Type::int(int.bits() as u16).unwrap_or(types::INVALID),
    };
    if ty.is_vector() { vector_of(lane) } else { lane }
}

fn vector_of(lane: clif::Type) -> clif::Type {
    lane.by(128 / lane.bits()).expect("there is a vector of every lane type")
}

/// Blocks are made in order, so they keep their numbers.
fn clif_block(block: Block) -> clif::Block {
    clif::Block::new(block.index())
}

type Edge = (clif::Block, SmallVec<[clif::BlockArg; 8]>);

struct Translator<'f> {
    source: &'f Function,
    cursor: FuncCursor<'f>,
    values: SecondaryMap<Value, Option<clif::Value>>,
    staging: clif::StackSlot,
    anchor: clif::StackSlot,
    /// Whether a debugger will step through it, so that its code is best left in order.
    is_marked: bool,
    /// Cranelift folds a load into SSE's `cmpps`, which faults unless it is aligned. It does not
    /// look through a bitcast, so vectors are then loaded as bytes.
    hides_loads: bool,
}

impl Translator<'_> {
    fn block(&mut self, block: Block) {
        let data = &self.source.blocks[block];
        self.cursor.insert_block(clif_block(block));
        self.cursor.set_srcloc(clif::SourceLoc::default());
        if data.cold && !self.is_marked {
            self.cursor.func.layout.set_cold(clif_block(block));
        }
        for &value in &data.insts {
            let inst = &self.source[value];
            self.cursor.set_srcloc(clif::SourceLoc::new(value.as_u32()));
            self.values[value] = match inst.op.writes() || inst.op.reads() {
                true => self.effect(inst),
                false => Some(self.pure(inst)),
            };
        }
        match data.terminator {
            Terminator::Jump(to, ref args) => {
                let (to, args) = self.edge(to, args);
                self.cursor.ins().jump(to, &args)
            }
            Terminator::Branch(condition, targets) => {
                let condition = self.raw(condition);
                let [yes, no] = targets.map(|target| self.past_edge_block(target));
                self.cursor.ins().brif(condition, yes.0, &yes.1, no.0, &no.1)
            }
            Terminator::Return(value) => {
                let value = value.map(|value| self.scalar(value));
                self.cursor.ins().return_(value.as_slice())
            }
        };
    }

    fn edge(&mut self, to: Block, args: &[Value]) -> Edge {
        let params = self.source.blocks[to].params.iter().map(|&param| self.source[param].ty);
        let arg = |(&arg, ty)| self.get(clif_type(ty), arg).into();
        (clif_block(to), args.iter().zip(params).map(arg).collect())
    }

    /// Cranelift splits edges itself, and keeps the new block beside the branch. One of ours on a
    /// back edge would go after all that follows the loop, keeping its counters live up to there.
    fn past_edge_block(&mut self, block: Block) -> Edge {
        let data = &self.source.blocks[block];
        match data.terminator {
            Terminator::Jump(to, ref args) if data.insts.is_empty() => self.edge(to, args),
            _ => self.edge(block, &[]),
        }
    }

    /// `value` in whatever type it has. The result of a scalar comparison is an `i8`.
    fn raw(&mut self, value: Value) -> clif::Value {
        if let Some(known) = self.values[value] {
            return known;
        }
        let ty = clif_type(self.source[value].ty);
        let Some(words) = self.source.words(value) else {
            return self.cursor.ins().stack_addr(types::I64, self.staging, 0);
        };
        let bits = u64::from(words[1]) << 32 | u64::from(words[0]);
        match ty {
            types::I32 => self.cursor.ins().iconst(ty, i64::from(words[0])),
            types::I64 => self.cursor.ins().iconst(ty, bits as i64),
            types::F32 => self.cursor.ins().f32const(Ieee32::with_bits(words[0])),
            types::F64 => self.cursor.ins().f64const(Ieee64::with_bits(bits)),
            _ => {
                let bytes = words[..4].iter().flat_map(|word| word.to_le_bytes());
                let constant = self.cursor.func.dfg.constants.insert(bytes.collect());
                self.cursor.ins().vconst(ty, constant)
            }
        }
    }

    fn get(&mut self, ty: clif::Type, value: Value) -> clif::Value {
        let raw = self.raw(value);
        self.coerce(ty, raw)
    }

    fn scalar(&mut self, value: Value) -> clif::Value {
        self.get(clif_type(self.source[value].result()), value)
    }

    /// Resizes a scalar integer, or gives the same bits another type.
    fn coerce(&mut self, ty: clif::Type, value: clif::Value) -> clif::Value {
        match self.cursor.func.dfg.value_type(value) {
            from if from == ty => value,
            from if from.bits() < ty.bits() => self.cursor.ins().uextend(ty, value),
            from if from.bits() > ty.bits() => self.cursor.ins().ireduce(ty, value),
            _ => {
                let order = MemFlagsData::new().with_endianness(clif::Endianness::Little);
                self.cursor.ins().bitcast(ty, order, value)
            }
        }
    }

    fn unary(&mut self, opcode: Opcode, ty: clif::Type, a: clif::Value) -> clif::Value {
        let (inst, dfg) = self.cursor.ins().Unary(opcode, ty, a);
        dfg.first_result(inst)
    }

    fn binary(&mut self, op: BinOp, ty: clif::Type, a: clif::Value, b: clif::Value) -> clif::Value {
        let (inst, dfg) = self.cursor.ins().Binary(binary_opcode(op), ty, a, b);
        dfg.first_result(inst)
    }

    fn pure(&mut self, inst: &Inst) -> clif::Value {
        let ty = clif_type(inst.ty);
        let arg = |this: &mut Self, index: usize| this.get(ty, inst.args[index]);
        match inst.op {
            Op::Unary(op) => {
                let a = arg(self, 0);
                self.unary(unary_opcode(op), ty, a)
            }
            Op::Binary(op) => {
                let (a, b) = (arg(self, 0), arg(self, 1));
                self.binary(op, ty, a, b)
            }
            Op::AndNot => {
                let (a, b) = (arg(self, 0), arg(self, 1));
                self.cursor.ins().band_not(b, a)
            }
            Op::ShiftBy(op, count) => {
                let (a, count) =
                    (arg(self, 0), self.cursor.ins().iconst(types::I32, i64::from(count)));
                self.binary(op, ty, a, count)
            }
            Op::ShiftAll(op) => {
                let (a, count) = (arg(self, 0), self.scalar(inst.args[1]));
                self.binary(op, ty, a, count)
            }
            Op::Fma => {
                let [a, b, c] = [0, 1, 2].map(|index| arg(self, index));
                self.cursor.ins().fma(a, b, c)
            }
            Op::Compare(cond) => {
                let (a, b) = (arg(self, 0), arg(self, 1));
                self.compare(cond, a, b)
            }
            Op::Select if ty.is_vector() => {
                let [mask, yes, no] = [0, 1, 2].map(|index| arg(self, index));
                self.blend(mask, yes, no)
            }
            Op::Select => {
                let (condition, yes, no) = (self.raw(inst.args[0]), arg(self, 1), arg(self, 2));
                self.cursor.ins().select(condition, yes, no)
            }
            Op::Convert(cast, from) => {
                let a = self.get(clif_type(from), inst.args[0]);
                self.convert(cast, clif_type(from), ty, a)
            }
            Op::Splat => {
                let scalar = self.get(ty.lane_type(), inst.args[0]);
                self.cursor.ins().splat(ty, scalar)
            }
            Op::Extract(lane) => {
                let vector = arg(self, 0);
                self.cursor.ins().extractlane(vector, lane)
            }
            Op::Insert(lane) => {
                if lane == 0 && self.source[inst.args[0]].op == Op::Undef {
                    let scalar = self.get(clif_type(lane_of(inst.ty)), inst.args[1]);
                    let whole = vector_of(self.cursor.func.dfg.value_type(scalar));
                    return self.cursor.ins().scalar_to_vector(whole, scalar);
                }
                let scalar = self.get(ty.lane_type(), inst.args[1]);
                let vector = arg(self, 0);
                self.cursor.ins().insertlane(vector, scalar, lane)
            }
            Op::Shuffle(picks) => self.shuffle(inst.args[0], inst.args[1], |byte| {
                let word = match picks[usize::from(byte / 4)] {
                    ANY => byte / 4,
                    pick => pick % WORDS as u8 + pick / WORDS as u8 * 4,
                };
                4 * word + byte % 4
            }),
            Op::PickBytes => {
                let (vector, picks) = (arg(self, 0), arg(self, 1));
                match X86 {
                    true => self.cursor.ins().x86_pshufb(vector, picks),
                    false => self.cursor.ins().swizzle(vector, picks),
                }
            }
            Op::MaskBits => {
                let mask = arg(self, 0);
                self.cursor.ins().vhigh_bits(types::I32, mask)
            }
            op => unreachable!("{op:?} is not legal for Cranelift"),
        }
    }

    fn compare(&mut self, cond: Cond, a: clif::Value, b: clif::Value) -> clif::Value {
        let ins = self.cursor.ins();
        match cond {
            Cond::Eq => ins.icmp(IntCC::Equal, a, b),
            Cond::Ne => ins.icmp(IntCC::NotEqual, a, b),
            Cond::SLt => ins.icmp(IntCC::SignedLessThan, a, b),
            Cond::SLe => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            Cond::ULt => ins.icmp(IntCC::UnsignedLessThan, a, b),
            Cond::ULe => ins.icmp(IntCC::UnsignedLessThanOrEqual, a, b),
            Cond::FEq => ins.fcmp(FloatCC::Equal, a, b),
            Cond::FNe => ins.fcmp(FloatCC::NotEqual, a, b),
            Cond::FLt => ins.fcmp(FloatCC::LessThan, a, b),
            Cond::FLe => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
            Cond::FUnordered => ins.fcmp(FloatCC::Unordered, a, b),
        }
    }

    fn blend(&mut self, mask: clif::Value, yes: clif::Value, no: clif::Value) -> clif::Value {
        if !X86 {
            return self.cursor.ins().bitselect(mask, yes, no);
        }
        // Only the top bit of each lane is read.
        let is_narrow = self.cursor.func.dfg.value_type(mask).lane_bits() < 32;
        let ty = if is_narrow { types::I8X16 } else { types::I32X4 };
        let [mask, yes, no] = [mask, yes, no].map(|value| self.coerce(ty, value));
        self.cursor.ins().blendv(mask, yes, no)
    }

    fn shuffle(&mut self, a: Value, b: Value, pick: impl Fn(u8) -> u8) -> clif::Value {
        let [a, b] = [a, b].map(|side| self.get(types::I8X16, side));
        let picks = self.cursor.func.dfg.immediates.push((0..16).map(pick).collect());
        self.cursor.ins().shuffle(a, b, picks)
    }

    fn convert(
        &mut self,
        cast: Cast,
        from: clif::Type,
        to: clif::Type,
        a: clif::Value,
    ) -> clif::Value {
        let widens = from.lane_bits() < to.lane_bits();
        let opcode = match (cast, to.is_vector()) {
            (Cast::Trunc | Cast::Bitcast, _) | (Cast::ZExt, false) => return self.coerce(to, a),
            (Cast::SExt, false) => Opcode::Sextend,
            (Cast::ZExt | Cast::SExt, true) => {
                let opcode = if cast == Cast::SExt { Opcode::SwidenLow } else { Opcode::UwidenLow };
                let (wider, wider_ty) = (self.unary(opcode, from, a), from.merge_lanes());
                let wider_ty = wider_ty.expect("the lanes can be widened");
                return if wider_ty == to {
                    wider
                } else {
                    self.convert(cast, wider_ty, to, wider)
                };
            }
            (Cast::FloatResize, false) if widens => Opcode::Fpromote,
            (Cast::FloatResize, false) => Opcode::Fdemote,
            (Cast::FloatResize, true) if widens => Opcode::FvpromoteLow,
            (Cast::FloatResize, true) => Opcode::Fvdemote,
            (Cast::SIntToFloat, true) if widens => {
                let wide = self.cursor.ins().swiden_low(a);
                return self.cursor.ins().fcvt_from_sint(to, wide);
            }
            (Cast::SIntToFloat, _) => Opcode::FcvtFromSint,
            (Cast::UIntToFloat, _) => Opcode::FcvtFromUint,
            (Cast::FloatToInt, true) if X86 => Opcode::X86Cvtt2dq,
            (Cast::FloatToInt, _) => return self.float_to_int(from, to, a),
            (Cast::HalfToFloat | Cast::FloatToHalf, _) => unreachable!("Cranelift has no halves"),
        };
        self.unary(opcode, to, a)
    }

    /// The saturating conversion cannot trap. It is wrong only for NaNs and what is too large.
    fn float_to_int(&mut self, from: clif::Type, to: clif::Type, a: clif::Value) -> clif::Value {
        let top = to.lane_bits() - 1;
        let mut least = self.cursor.ins().iconst(to.lane_type(), 1i64 << top);
        let mut limit = match from.lane_type() {
            types::F32 => self.cursor.ins().f32const(Ieee32::pow2(top as i32)),
            _ => self.cursor.ins().f64const(Ieee64::pow2(top as i32)),
        };
        if to.is_vector() {
            (least, limit) =
                (self.cursor.ins().splat(to, least), self.cursor.ins().splat(from, limit));
        }
        let fits = self.compare(Cond::FLt, a, limit);
        let int = self.cursor.ins().fcvt_to_sint_sat(to, a);
        match to.is_vector() {
            true => self.blend(fits, int, least),
            false => self.cursor.ins().select(fits, int, least),
        }
    }

    fn effect(&mut self, inst: &Inst) -> Option<clif::Value> {
        let ty = clif_type(inst.ty);
        match inst.op {
            Op::Load(memory) => Some(self.load(memory, ty, inst.args[0])),
            Op::Store(memory) => {
                let (pointer, stored) = (self.scalar(inst.args[0]), stored_type(memory, ty));
                let value = if ty.is_vector() && stored != ty {
                    let vector = self.get(vector_of(stored), inst.args[1]);
                    self.cursor.ins().extractlane(vector, 0)
                } else {
                    self.get(stored, inst.args[1])
                };
                self.cursor.ins().store(flags(memory), value, pointer, memory.offset);
                None
            }
            Op::Atomic(op, stored) => self.atomic(op, clif_type(Type::of(stored)), &inst.args),
            Op::Mark(_) => {
                // A debugger stops before the statement's first instruction, and needs the anchor
                // by then. The second store is that instruction, in case there is no other.
                let pointer = self.scalar(inst.args[0]);
                for place in [clif::SourceLoc::default(), self.cursor.srcloc()] {
                    self.cursor.set_srcloc(place);
                    self.cursor.ins().stack_store(types::I64, pointer, self.anchor, 0);
                }
                None
            }
            Op::Prefetch => None,
            Op::Fence => {
                self.cursor.ins().fence();
                None
            }
            Op::Call(_) | Op::CallIndirect => self.call(inst),
            op => unreachable!("{op:?} is not legal for Cranelift"),
        }
    }

    fn load(&mut self, memory: Memory, ty: clif::Type, pointer: Value) -> clif::Value {
        let (pointer, stored) = (self.scalar(pointer), stored_type(memory, ty));
        let loaded = if self.hides_loads && stored.is_vector() { types::I8X16 } else { stored };
        let value = self.cursor.ins().load(loaded, flags(memory), pointer, memory.offset);
        match ty.is_vector() {
            _ if stored == ty => value,
            true => self.cursor.ins().scalar_to_vector(vector_of(stored), value),
            false if memory.signed => self.cursor.ins().sextend(ty, value),
            false => self.cursor.ins().uextend(ty, value),
        }
    }

    fn atomic(&mut self, op: AtomicOp, ty: clif::Type, args: &[Value]) -> Option<clif::Value> {
        use clif::AtomicRmwOp as Rmw;
        let pointer = self.scalar(args[0]);
        let operands: SmallVec<[_; 2]> = args[1..].iter().map(|&arg| self.get(ty, arg)).collect();
        let (ins, flags) = (self.cursor.ins(), MemFlagsData::new());
        let rmw = match op {
            AtomicOp::Load => return Some(ins.atomic_load(ty, flags, pointer)),
            AtomicOp::Store => {
                ins.atomic_store(flags, operands[0], pointer);
                return None;
            }
            AtomicOp::CompareSwap => {
                return Some(ins.atomic_cas(flags, pointer, operands[0], operands[1]));
            }
            AtomicOp::Swap => Rmw::Xchg,
            AtomicOp::Add => Rmw::Add,
            AtomicOp::Sub => Rmw::Sub,
            AtomicOp::And => Rmw::And,
            AtomicOp::Or => Rmw::Or,
            AtomicOp::Xor => Rmw::Xor,
            AtomicOp::SMin => Rmw::Smin,
            AtomicOp::SMax => Rmw::Smax,
            AtomicOp::UMin => Rmw::Umin,
            AtomicOp::UMax => Rmw::Umax,
        };
        Some(ins.atomic_rmw(ty, flags, rmw, pointer, operands[0]))
    }

    fn call(&mut self, inst: &Inst) -> Option<clif::Value> {
        let args: SmallVec<[_; 8]> = inst.args.iter().map(|&arg| self.scalar(arg)).collect();
        let params = &inst.args[usize::from(inst.op == Op::CallIndirect)..];
        let (func, result) = (&mut self.cursor.func, Some(inst.ty).filter(|ty| !ty.is_void()));
        let signature = signature(self.source, func.signature.call_conv, params, result);
        let signature = func.import_signature(signature);
        let call = if let Op::Call(callee) = inst.op {
            let name = func
                .declare_imported_user_function(clif::UserExternalName::new(0, callee.as_u32()));
            let name = clif::ExternalName::User(name);
            let data = clif::ExtFuncData { name, signature, colocated: true, patchable: false };
            let callee = func.import_function(data);
            self.cursor.ins().call(callee, &args)
        } else {
            self.cursor.ins().call_indirect(signature, args[0], &args[1..])
        };
        self.cursor.func.dfg.inst_results(call).first().copied()
    }
}

/// The type of the bytes in memory, for a register of type `ty`.
fn stored_type(memory: Memory, ty: clif::Type) -> clif::Type {
    match u32::from(memory.bytes) {
        bytes if bytes == ty.bytes() => ty,
        bytes => clif::Type::int(8 * bytes as u16).expect("a part of a register is an integer"),
    }
}

/// Cranelift keeps an access that might trap even when its value is not used.
fn flags(memory: Memory) -> MemFlagsData {
    if memory.volatile { MemFlagsData::new() } else { MemFlagsData::new().with_notrap() }
}

fn unary_opcode(op: UnOp) -> Opcode {
    match op {
        UnOp::IAbs => Opcode::Iabs,
        UnOp::Clz => Opcode::Clz,
        UnOp::Ctz => Opcode::Ctz,
        UnOp::Popcount => Opcode::Popcnt,
        UnOp::FNeg => Opcode::Fneg,
        UnOp::FAbs => Opcode::Fabs,
        UnOp::Sqrt => Opcode::Sqrt,
        UnOp::Floor => Opcode::Floor,
        UnOp::Ceil => Opcode::Ceil,
        UnOp::Trunc => Opcode::Trunc,
        UnOp::Rint => Opcode::Nearest,
    }
}

fn binary_opcode(op: BinOp) -> Opcode {
    match op {
        BinOp::Add => Opcode::Iadd,
        BinOp::Sub => Opcode::Isub,
        BinOp::Mul => Opcode::Imul,
        BinOp::SMulHi => Opcode::Smulhi,
        BinOp::UMulHi => Opcode::Umulhi,
        BinOp::SDiv => Opcode::Sdiv,
        BinOp::UDiv => Opcode::Udiv,
        BinOp::SRem => Opcode::Srem,
        BinOp::URem => Opcode::Urem,
        BinOp::And => Opcode::Band,
        BinOp::Or => Opcode::Bor,
        BinOp::Xor => Opcode::Bxor,
        BinOp::Shl => Opcode::Ishl,
        BinOp::LShr => Opcode::Ushr,
        BinOp::AShr => Opcode::Sshr,
        BinOp::RotL => Opcode::Rotl,
        BinOp::SMin => Opcode::Smin,
        BinOp::SMax => Opcode::Smax,
        BinOp::UMin => Opcode::Umin,
        BinOp::UMax => Opcode::Umax,
        BinOp::SAddSat => Opcode::SaddSat,
        BinOp::UAddSat => Opcode::UaddSat,
        BinOp::SSubSat => Opcode::SsubSat,
        BinOp::USubSat => Opcode::UsubSat,
        BinOp::UAverage => Opcode::AvgRound,
        BinOp::FAdd => Opcode::Fadd,
        BinOp::FSub => Opcode::Fsub,
        BinOp::FMul => Opcode::Fmul,
        BinOp::FDiv => Opcode::Fdiv,
        BinOp::FScale => unreachable!("it has a recipe"),
        BinOp::FMin | BinOp::FMax => unreachable!("Cranelift's minimum and maximum spread NaNs"),
    }
}
