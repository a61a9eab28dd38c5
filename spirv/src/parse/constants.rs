//! Constants, evaluated as they are declared. A specialisation constant is its default.

use std::sync::Arc;

use gantry_abi::image::{Addressing, MipmapMode, SamplerMode};
use gantry_ir::{BinOp, Cond, Error, Result, fold};
use spirv::{Op, SamplerAddressingMode};

use super::operations::{integer_comparison, integer_operation};
use super::{Id, Instruction, Module, TypeInfo, TypeKind, floats};

/// Composites may share parts, so that a few words could otherwise spell out any number of them.
const MAX_NODES: u64 = 1 << 26;

/// The longest composite that `OpSpecConstantOp` rebuilds.
const MAX_REBUILT_PARTS: u64 = 256;

#[derive(Clone)]
pub struct Constant {
    pub ty: Id,
    pub value: ConstantValue,
}

#[derive(Clone)]
pub enum ConstantValue {
    Undefined,
    /// Of any type.
    Zero,
    /// A scalar, zero-extended.
    Bits(u64),
    /// An integer of more than 64 bits, from the least significant up.
    Limbs(Arc<[u64]>),
    Address {
        variable: Id,
        offset: i64,
    },
    /// Each part fits its place and nests less deeply than the whole.
    Composite {
        parts: Arc<[Constant]>,
        nodes: u64,
    },
}

impl Constant {
    pub fn bits(&self) -> Result<u64> {
        match self.value {
            ConstantValue::Undefined | ConstantValue::Zero => Ok(0),
            ConstantValue::Bits(bits) => Ok(bits),
            _ => Err(invalid!("a constant number is needed")),
        }
    }

    /// How many constants writing it out visits.
    pub fn nodes(&self) -> u64 {
        match self.value {
            ConstantValue::Composite { nodes, .. } => nodes,
            _ => 1,
        }
    }
}

impl Module {
    /// The value of a scalar constant, zero-extended.
    pub fn integer(&self, id: Id) -> Result<u64> {
        self.constant(id)?.bits()
    }

    pub fn constant_part(&self, whole: &Constant, index: u64) -> Result<Constant> {
        let ty = self.member(self.ty(whole.ty)?, index)?.ty;
        Ok(match &whole.value {
            ConstantValue::Composite { parts, .. } => parts[index as usize].clone(),
            ConstantValue::Undefined => Constant { ty, value: ConstantValue::Undefined },
            _ => Constant { ty, value: ConstantValue::Zero },
        })
    }

    /// `inst` starts after the constant's type and id.
    pub(super) fn parse_constant(&self, ty: Id, inst: Instruction<'_>) -> Result<Constant> {
        let info = self.ty(ty)?;
        let value = match inst.op {
            Op::Undef => ConstantValue::Undefined,
            Op::ConstantNull => ConstantValue::Zero,
            Op::ConstantTrue | Op::SpecConstantTrue => scalar(info, 1)?,
            Op::ConstantFalse | Op::SpecConstantFalse => scalar(info, 0)?,
            Op::Constant | Op::SpecConstant if let Some(bits) = info.irregular_bits => {
                match literal_limbs(inst.operands, bits)?.collect::<Arc<[u64]>>() {
                    limbs if limbs.len() > 1 => ConstantValue::Limbs(limbs),
                    limbs => scalar(info, limbs[0])?,
                }
            }
            Op::Constant | Op::SpecConstant => {
                let high = if info.size == 8 { inst.word(1)? } else { 0 };
                scalar(info, u64::from(high) << 32 | u64::from(inst.word(0)?))?
            }
            // C++ lists its constructors and destructors so. Nothing can call through it.
            Op::ConstantFunctionPointerINTEL => scalar(info, inst.word(0)?.into())?,
            Op::ConstantSampler => scalar(info, sampler(inst)?.bits().into())?,
            Op::ConstantComposite | Op::SpecConstantComposite => {
                self.composite(info, inst.operands.iter().map(|&id| self.constant(id).cloned()))?
            }
            Op::SpecConstantOp => {
                let op = inst.enumerant(0, Op::from_u32)?;
                self.evaluate(info, Instruction { op, ..inst.skip(1) })?
            }
            _ => return Err(invalid!("this kind of constant is not supported")),
        };
        Ok(Constant { ty, value })
    }

    fn composite(
        &self,
        ty: &TypeInfo,
        parts: impl Iterator<Item = Result<Constant>>,
    ) -> Result<ConstantValue> {
        let parts: Arc<[Constant]> = parts.collect::<Result<_>>()?;
        if parts.len() as u64 != ty.length() || ty.depth == 0 {
            return Err(invalid!("{} parts are given for {}", parts.len(), ty.length()));
        }
        for (index, part) in (0..).zip(&*parts) {
            let (place, given) = (self.ty(self.member(ty, index)?.ty)?, self.ty(part.ty)?);
            if place.shape() != given.shape() {
                return Err(invalid!("part {index} has the wrong type"));
            }
        }
        let nodes = 1 + parts.iter().map(Constant::nodes).sum::<u64>();
        if nodes > MAX_NODES {
            return Err(Error::Resources(format!("a constant has more than {MAX_NODES} parts")));
        }
        Ok(ConstantValue::Composite { parts, nodes })
    }

    fn evaluate(&self, ty: &TypeInfo, inst: Instruction<'_>) -> Result<ConstantValue> {
        let operand = |index| self.constant(inst.word(index)?);
        let result = match inst.op {
            Op::CompositeExtract => {
                let mut indices = inst.skip(1).operands.iter();
                indices.try_fold(operand(0)?.clone(), |whole, &index| {
                    self.constant_part(&whole, index.into())
                })?
            }
            Op::CompositeInsert => self.insert(operand(1)?, operand(0)?, inst.skip(2).operands)?,
            Op::VectorShuffle => return self.shuffle(ty, [operand(0)?, operand(1)?], inst.skip(2)),
            Op::AccessChain | Op::InBoundsAccessChain => return self.address(ty, inst, false),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => return self.address(ty, inst, true),
            Op::Select if self.ty(operand(0)?.ty)?.depth == 0 => {
                operand(if operand(0)?.bits()? == 0 { 2 } else { 1 })?.clone()
            }
            _ => {
                let operands = inst.operands.iter().take(3).map(|&id| self.constant(id).cloned());
                return self.lanewise(inst.op, ty, &operands.collect::<Result<Vec<_>>>()?);
            }
        };
        let given = self.ty(result.ty)?;
        if (given.shape(), given.length()) != (ty.shape(), ty.length()) {
            return Err(invalid!("the result has the wrong type"));
        }
        Ok(result.value)
    }

    fn insert(&self, whole: &Constant, part: &Constant, path: &[u32]) -> Result<Constant> {
        let Some((&chosen, path)) = path.split_first() else { return Ok(part.clone()) };
        let ty = self.ty(whole.ty)?;
        if ty.length() > MAX_REBUILT_PARTS {
            return Err(Error::Resources("a constant is too long to insert into".into()));
        }
        let new = self.insert(&self.constant_part(whole, chosen.into())?, part, path)?;
        let parts = (0..ty.length()).map(|index| {
            if index == chosen.into() { Ok(new.clone()) } else { self.constant_part(whole, index) }
        });
        Ok(Constant { ty: whole.ty, value: self.composite(ty, parts)? })
    }

    fn shuffle(
        &self,
        ty: &TypeInfo,
        [first, second]: [&Constant; 2],
        picks: Instruction<'_>,
    ) -> Result<ConstantValue> {
        let split = self.ty(first.ty)?.length();
        let parts = picks.operands.iter().map(|&pick| match u64::from(pick) {
            _ if pick == u32::MAX => self.constant_part(first, 0),
            lane if lane < split => self.constant_part(first, lane),
            lane => self.constant_part(second, lane - split),
        });
        self.composite(ty, parts)
    }

    fn address(&self, ty: &TypeInfo, inst: Instruction<'_>, steps: bool) -> Result<ConstantValue> {
        let base = self.constant(inst.word(0)?)?;
        let mut offset = 0_i64;
        self.walk_chain(self.ty(base.ty)?, inst.skip(1).operands, steps, |step| {
            offset = offset.wrapping_add(match step {
                Step::Bytes(bytes) => bytes,
                Step::Index { index, .. } => return Err(invalid!("%{index} is not a constant")),
            });
            Ok(())
        })?;
        displaced(ty, base, offset)
    }

    /// Follows the indices of an access chain. If it `steps`, the first moves the pointer itself.
    pub fn walk_chain(
        &self,
        pointer: &TypeInfo,
        indices: &[Id],
        steps: bool,
        mut visit: impl FnMut(Step) -> Result<()>,
    ) -> Result<()> {
        let mut ty = self.pointee(pointer)?;
        for (position, &index) in indices.iter().enumerate() {
            if position > 0 || !steps {
                if let TypeKind::Struct(_) = ty.kind {
                    let member = self.member(ty, self.integer(index)?)?;
                    visit(Step::Bytes(member.offset as i64))?;
                    ty = self.ty(member.ty)?;
                    continue;
                }
                ty = self.ty(self.element(ty)?)?;
            }
            let stride = ty.size as i64;
            visit(match self.known_index(index) {
                Some(known) => Step::Bytes(known.wrapping_mul(stride)),
                None => Step::Index { index, stride },
            })?;
        }
        Ok(())
    }

    fn known_index(&self, id: Id) -> Option<i64> {
        let constant = self.find_constant(id)?;
        let ty = self.ty(constant.ty).ok().filter(|ty| ty.irregular_bits.is_none())?;
        Some(ty.carrier?.sign_extend(constant.bits().ok()?))
    }

    fn lanewise(&self, op: Op, ty: &TypeInfo, operands: &[Constant]) -> Result<ConstantValue> {
        let TypeKind::Vector { element, .. } = ty.kind else { return self.lane(op, ty, operands) };
        let lanes = (0..ty.length()).map(|lane| {
            let operands = operands.iter().map(|operand| self.constant_part(operand, lane));
            let value = self.lane(op, self.ty(element)?, &operands.collect::<Result<Vec<_>>>()?)?;
            Ok(Constant { ty: element, value })
        });
        self.composite(ty, lanes)
    }

    fn lane(&self, op: Op, result: &TypeInfo, operands: &[Constant]) -> Result<ConstantValue> {
        let first = operands.first().ok_or_else(|| invalid!("an operand is missing"))?;
        let source = self.ty(first.ty)?;
        if source.irregular_bits.or(result.irregular_bits).is_some() {
            return Err(invalid!("Op{op:?} takes only integers of 8, 16, 32 or 64 bits here"));
        }
        let ty = source.ir()?;
        let is_address = matches!(first.value, ConstantValue::Address { .. });
        match (op, operands) {
            (Op::Bitcast | Op::ConvertPtrToU | Op::ConvertUToPtr, [_])
            | (Op::PtrCastToGeneric | Op::GenericCastToPtr, [_]) => {
                return displaced(result, first, 0);
            }
            (Op::IAdd, [_, b]) if is_address => return displaced(result, first, b.bits()? as i64),
            _ => {}
        }
        let bits = operands.iter().map(Constant::bits).collect::<Result<Vec<_>>>()?;
        let value = match (op, &bits[..]) {
            (Op::UConvert, &[a]) => Some(a),
            (Op::SConvert, &[a]) => Some(ty.sign_extend(a) as u64),
            (Op::SNegate, &[a]) => Some(a.wrapping_neg()),
            (Op::Not | Op::LogicalNot, &[a]) => Some(!a),
            (Op::Select, &[condition, a, b]) => Some(if condition == 0 { b } else { a }),
            _ if source.is_float() || result.is_float() => {
                floats::evaluate(op, ty, result.ir()?, &bits)
            }
            (Op::SMod, &[a, b]) => {
                let rest = fold::binary(BinOp::SRem, ty, a, b);
                let wraps = rest != 0 && fold::compare(Cond::SLt, ty, rest ^ b, 0);
                Some(if wraps { rest.wrapping_add(b) } else { rest })
            }
            (_, &[a, b]) => match integer_comparison(op) {
                Some((cond, false)) => Some(fold::compare(cond, ty, a, b).into()),
                Some((cond, true)) => Some(fold::compare(cond, ty, b, a).into()),
                None => integer_operation(op).map(|op| fold::binary(op, ty, a, b)),
            },
            _ => None,
        };
        scalar(result, value.ok_or_else(|| invalid!("Op{op:?} cannot be evaluated here"))?)
    }
}

/// One move of an access chain.
pub enum Step {
    Bytes(i64),
    Index { index: Id, stride: i64 },
}

/// The integer of this many `bits` that `words` start with, zero-extended to whole limbs.
pub fn literal_limbs(words: &[u32], bits: u32) -> Result<impl Iterator<Item = u64>> {
    let words = words.get(..bits.div_ceil(32) as usize);
    let pairs = words.ok_or_else(|| invalid!("an operand is missing"))?.chunks(2);
    Ok(pairs.zip((0..bits).step_by(64)).map(move |(pair, start)| {
        let limb = pair.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word));
        limb & u64::MAX >> (start + 64).saturating_sub(bits)
    }))
}

fn scalar(ty: &TypeInfo, bits: u64) -> Result<ConstantValue> {
    match ty.carrier {
        Some(ty) if !ty.is_vector() => Ok(ConstantValue::Bits(bits & ty.lane_mask())),
        _ => Err(invalid!("a scalar type is needed")),
    }
}

/// An address or a number, `bytes` further on, as a `ty`.
fn displaced(ty: &TypeInfo, base: &Constant, bytes: i64) -> Result<ConstantValue> {
    match base.value {
        ConstantValue::Address { variable, offset } if ty.size == 8 && ty.depth == 0 => {
            Ok(ConstantValue::Address { variable, offset: offset.wrapping_add(bytes) })
        }
        _ => scalar(ty, base.bits()?.wrapping_add_signed(bytes)),
    }
}

fn sampler(inst: Instruction<'_>) -> Result<SamplerMode> {
    let [_, normalized, filter] = inst.words()?;
    let addressing = match inst.enumerant(0, SamplerAddressingMode::from_u32)? {
        SamplerAddressingMode::None => Addressing::None,
        SamplerAddressingMode::ClampToEdge => Addressing::ClampToEdge,
        SamplerAddressingMode::Clamp => Addressing::Clamp,
        SamplerAddressingMode::Repeat => Addressing::Repeat,
        SamplerAddressingMode::RepeatMirrored => Addressing::MirroredRepeat,
    };
    Ok(SamplerMode {
        is_normalized: normalized != 0,
        addressing,
        is_linear: filter != 0,
        mipmap: MipmapMode::DEFAULT,
    })
}
