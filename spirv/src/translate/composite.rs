//! Taking vectors, arrays and structs apart, and putting them together.

use gantry_ir::{BinOp, Builder, Cast, Cond, Lanes, Op as Ir, Result, Scalar, Type, Value};
use spirv::Op;

use super::body::{Body, Expression, Form, by_lane};
use super::memory::Storage;
use crate::parse::{Id, TypeInfo};

impl<'p> Body<'_, 'p> {
    pub fn construct(&mut self, e: Expression<'p>) -> Result<Form<'p>> {
        if let Some(ty) = e.ty.carrier {
            let parts = e.args.operands.iter().map(|&id| self.value(id));
            let parts = parts.collect::<Result<Vec<_>>>()?;
            let lanes: usize = parts.iter().map(|&part| usize::from(self.b.ty(part).lanes)).sum();
            if lanes != ty.lanes.into() {
                return Err(invalid!("{lanes} lanes are given for {}", ty.lanes));
            }
            return Ok(Form::Value(self.b.build(&parts)));
        }
        let whole = self.temporary(e.ty)?;
        for (index, &id) in (0..).zip(e.args.operands) {
            let (member, part) = (self.module.member(e.ty, index)?, self.operand(id)?);
            self.check_fit(part.ty, self.module.ty(member.ty)?)?;
            let to = self.b.ptr_offset(whole, member.offset as i64);
            self.store(to, part, None)?;
        }
        Ok(Form::Memory(whole))
    }

    fn check_fit(&self, given: &TypeInfo, place: &TypeInfo) -> Result<()> {
        if given.size == place.size { Ok(()) } else { Err(invalid!("a part has the wrong type")) }
    }

    /// The offset of the part of a `whole` that `path` leads to. It must be a `part`.
    fn locate(&self, whole: &'p TypeInfo, path: &[u32], part: &TypeInfo) -> Result<i64> {
        let (ty, offset) = path.iter().try_fold((whole, 0), |(ty, offset), &index| {
            let member = self.module.member(ty, index.into())?;
            Ok((self.module.ty(member.ty)?, offset + member.offset))
        })?;
        self.check_fit(part, ty)?;
        Ok(offset as i64)
    }

    pub fn extract(&mut self, e: Expression<'p>) -> Result<Form<'p>> {
        let (whole, path) = (self.operand(e.args.word(0)?)?, e.args.skip(1));
        let offset = self.locate(whole.ty, path.operands, e.ty)?;
        if !whole.ty.is_aggregate() {
            let vector = self.value_of(whole)?;
            return Ok(Form::Value(self.b.extract(vector, path.word(0)? as u8)));
        }
        let base = self.address_of(whole)?;
        let address = self.b.ptr_offset(base, offset);
        match e.ty.carrier {
            Some(_) => self.read(Storage::Address(address), e.ty, None),
            None => Ok(Form::Memory(address)),
        }
    }

    pub fn insert(&mut self, e: Expression<'p>) -> Result<Form<'p>> {
        let (part, whole) = (self.operand(e.args.word(0)?)?, self.operand(e.args.word(1)?)?);
        let path = e.args.skip(2);
        let offset = self.locate(e.ty, path.operands, part.ty)?;
        if let Some(ty) = e.ty.carrier {
            let args = [self.value_of(whole)?, self.value_of(part)?];
            return Ok(Form::Value(self.b.emit(Ir::Insert(path.word(0)? as u8), ty, &args)));
        }
        self.check_fit(whole.ty, e.ty)?;
        let copy = self.temporary(e.ty)?;
        self.store(copy, whole, None)?;
        let to = self.b.ptr_offset(copy, offset);
        self.store(to, part, None)?;
        Ok(Form::Memory(copy))
    }

    pub fn select(&mut self, e: Expression<'p>) -> Result<Form<'p>> {
        if !e.ty.is_aggregate() {
            let [condition, a, b] = self.values(e.args)?;
            return Ok(Form::Value(self.b.select(condition, a, b)));
        }
        let [condition, a, b] = e.args.words()?;
        let condition = self.value(condition)?;
        let (a, b) =
            (self.private_address(self.operand(a)?)?, self.private_address(self.operand(b)?)?);
        Ok(Form::Memory(self.b.select(condition, a, b)))
    }

    /// An index that is not constant selects among the lanes, which stays in registers.
    pub fn dynamic_lane(&mut self, e: Expression<'p>) -> Result<Value> {
        if e.op == Op::VectorExtractDynamic {
            let ([vector], index) = (self.values(e.args)?, self.lane_index(e.args.word(1)?)?);
            return Ok(pick(&mut self.b, &[vector], index));
        }
        let ([vector, new], index) = (self.values(e.args)?, self.lane_index(e.args.word(2)?)?);
        let lanes = self.b.ty(vector).lanes;
        Ok(by_lane(&mut self.b, lanes, |b, lane| {
            let (is_chosen, old) =
                (b.compare_imm(Cond::Eq, index, lane.into()), b.extract(vector, lane));
            b.select(is_chosen, new, old)
        }))
    }

    fn lane_index(&mut self, id: Id) -> Result<Value> {
        self.unsigned(id, self.operand(id)?.ty.ir()?.scalar)
    }

    pub fn vector_shuffle(&mut self, e: Expression<'p>) -> Result<Value> {
        let [a, b] = self.values(e.args)?;
        let available = u32::from(self.b.ty(a).lanes + self.b.ty(b).lanes);
        let picks = e.args.skip(2).operands.iter().map(|&pick| match pick {
            u32::MAX => Ok(0),
            _ if pick < available => Ok(pick as u8),
            _ => Err(invalid!("there is no lane {pick}")),
        });
        let picks = picks.collect::<Result<Vec<_>>>()?;
        if !(2..=Type::MAX_LANES.into()).contains(&picks.len()) {
            return Err(invalid!("a vector cannot have {} lanes", picks.len()));
        }
        Ok(shuffle(&mut self.b, [a, b], &picks))
    }
}

fn shuffle(b: &mut Builder<'_>, [first, second]: [Value; 2], picks: &[u8]) -> Value {
    let split = b.ty(first).lanes;
    if b.ty(first) == b.ty(second) && picks.len() <= Lanes::MAX {
        return b.shuffle(first, second, picks);
    }
    by_lane(b, picks.len() as u8, |b, lane| match picks[usize::from(lane)] {
        pick if pick < split => b.extract(first, pick),
        pick => b.extract(second, pick - split),
    })
}

/// For each lane of `indices`, that lane of the `sources` laid end to end. Only the low bits of an
/// index count.
pub fn pick(b: &mut Builder<'_>, sources: &[Value], indices: Value) -> Value {
    let lanes = b.ty(indices).lanes;
    let mut candidates = Vec::new();
    for &source in sources {
        for lane in 0..b.ty(source).lanes {
            let scalar = b.extract(source, lane);
            candidates.push(scalar);
        }
    }
    if let Some(known) = constant_lanes(b, indices) {
        let chosen = known.iter().map(|&index| candidates[index as usize % candidates.len()]);
        return b.build(&chosen.collect::<Vec<_>>());
    }
    if lanes > 1 && candidates.len().is_power_of_two() {
        let (table, indices) = (b.build(sources), b.resize(Cast::ZExt, Scalar::I32, indices));
        return b.emit(Ir::Permute, b.ty(table).with_lanes(lanes), &[table, indices]);
    }
    candidates.iter_mut().for_each(|candidate| *candidate = b.splat(lanes, *candidate));
    let mut bit = 1;
    while candidates.len() > 1 {
        let masked = b.binary_imm(BinOp::And, indices, bit);
        let is_odd = b.compare_imm(Cond::Ne, masked, 0);
        let pairs = candidates.chunks(2).map(|pair| match *pair {
            [even, odd] => b.select(is_odd, odd, even),
            _ => pair[0],
        });
        (candidates, bit) = (pairs.collect(), bit * 2);
    }
    candidates[0]
}

fn constant_lanes(b: &Builder<'_>, vector: Value) -> Option<Vec<u64>> {
    let function = &*b.function;
    let parts = if function.op(vector) == Ir::Build { function.args(vector) } else { &[vector] };
    let mut lanes = Vec::new();
    for &part in parts {
        lanes.extend(std::iter::repeat_n(function.bits(part)?, function.ty(part).lanes.into()));
    }
    Some(lanes)
}
