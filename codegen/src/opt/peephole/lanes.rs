//! Rules that follow lanes back to where they were computed.
//!
//! Shuffles are joined only into something simpler than a shuffle: two cheap ones, chosen for the
//! target, could make a dear one.

use gantry_ir::{Args, Inst, Lanes, Op, Type, Value, fold};
use smallvec::SmallVec;

use super::Peephole;

/// A lane of a vector, or lane 0 of a scalar.
type Source = (Value, u8);

/// How many instructions a lane is followed through.
const MAX_STEPS: usize = 2 * Lanes::MAX;

impl Peephole<'_> {
    /// Does an operation once where all its lanes are alike, or now where all are constants.
    pub(super) fn across_lanes(&mut self, inst: &Inst) -> Option<Value> {
        if !inst.ty.is_vector() {
            return None;
        }
        if inst.args.iter().all(|&arg| matches!(self.op(arg), Op::Splat | Op::Const(_))) {
            let args = inst.args.iter().map(|&arg| self.extract(arg, 0, 1)).collect();
            let scalar = self.place(Inst { ty: inst.ty.lane(), args, ..inst.clone() }, None);
            return Some(self.splat(inst.ty, scalar));
        }
        let operand = self.ty(inst.args[0]);
        let mut lanes = Args::new();
        for lane in 0..inst.ty.lanes {
            let args = inst.args.iter().map(|&arg| self.lane_bits(arg, lane));
            let args: SmallVec<[u64; 3]> = args.collect::<Option<_>>()?;
            lanes
                .push(self.constant(inst.ty.lane(), fold::lane(inst.op, inst.ty, operand, &args)?));
        }
        Some(self.emit(Op::Build, inst.ty, &lanes))
    }

    /// One lane of a constant, or of a vector built of scalars of which that one is a constant.
    fn lane_bits(&self, value: Value, lane: u8) -> Option<u64> {
        let parts = self.function.args(value);
        let is_flat = self.op(value) == Op::Build && parts.len() == self.ty(value).lanes.into();
        self.bits(if is_flat { parts[usize::from(lane)] } else { value })
    }

    pub(super) fn rewrite_lanes(&mut self, inst: &Inst) -> Option<Value> {
        let (ty, first) = (inst.ty, inst.args[0]);
        match inst.op {
            Op::Splat => self.op(first).is_floating().then(|| self.splat(ty, first)),
            Op::Permute if usize::from(ty.lanes) <= Lanes::MAX => {
                let count = u64::from(self.ty(first).lanes);
                let picks = (0..ty.lanes).map(|lane| self.lane_bits(inst.args[1], lane));
                let picks = picks.map(|index| index.map(|index| (index % count) as u8));
                let picks: Vec<u8> = picks.collect::<Option<_>>()?;
                Some(self.emit(Op::Shuffle(Lanes::new(&picks)), ty, &[first, first]))
            }
            Op::Permute => None,
            _ => {
                let sources: SmallVec<[Source; Lanes::MAX]> =
                    (0..ty.lanes).map(|lane| self.trace(inst, lane)).collect();
                self.as_slice(inst, &sources).or_else(|| self.regroup(inst, &sources))
            }
        }
    }

    /// Where `lane` of `inst`, which only moves lanes, comes from in the end.
    fn trace(&self, inst: &Inst, lane: u8) -> Source {
        let first = self.step(inst, lane).expect("the instruction moves lanes");
        let step = |&(value, lane): &Source| self.step(&self.function.values[value], lane);
        std::iter::successors(Some(first), step).take(MAX_STEPS).last().unwrap_or(first)
    }

    fn step(&self, inst: &Inst, mut lane: u8) -> Option<Source> {
        let args = inst.args.as_slice();
        match inst.op {
            Op::Splat => return Some((args[0], 0)),
            Op::Extract(first) => return Some((args[0], first + lane)),
            Op::Insert(at) => return Some(if at == lane { (args[1], 0) } else { (args[0], lane) }),
            Op::Build if args.len() == inst.ty.lanes.into() => {
                return Some((args[usize::from(lane)], 0));
            }
            Op::Build => {}
            Op::Shuffle(picks) => lane = picks.0[usize::from(lane)],
            _ => return None,
        }
        args.iter().find_map(|&part| {
            let found = (lane < self.ty(part).lanes).then_some((part, lane));
            lane = lane.saturating_sub(self.ty(part).lanes);
            found
        })
    }

    /// One scalar in every lane, or a run of one vector's lanes.
    fn as_slice(&mut self, inst: &Inst, sources: &[Source]) -> Option<Value> {
        let is_defined = |(_, source): &(u8, Source)| self.op(source.0) != Op::Undef;
        let mut defined = (0..).zip(sources.iter().copied()).filter(is_defined);
        let Some((at, (source, lane))) = defined.next() else {
            return Some(self.function.undef(inst.ty));
        };
        if self.is_one_lane(source) {
            let is_splat = defined.all(|(_, other)| other.0 == source);
            return is_splat.then(|| self.splat(inst.ty, source));
        }
        let first = lane.checked_sub(at)?;
        let is_run = defined.all(|(at, other)| other == (source, first + at))
            && first + inst.ty.lanes <= self.ty(source).lanes;
        let is_unchanged = inst.op == Op::Extract(first) && inst.args[0] == source;
        (is_run && (!is_unchanged || self.ty(source) == inst.ty))
            .then(|| self.extract(source, first, inst.ty.lanes))
    }

    /// Scalars put together at once, or a build from the lanes of two vectors as a shuffle.
    fn regroup(&mut self, inst: &Inst, sources: &[Source]) -> Option<Value> {
        let is_flat_build = inst.op == Op::Build && inst.args.len() == sources.len();
        if sources.iter().all(|&(source, _)| self.is_one_lane(source)) {
            let is_worth_it = sources.len() <= Lanes::MAX || matches!(inst.op, Op::Extract(_));
            return (inst.op != Op::Build && is_worth_it).then(|| {
                let parts: Args = sources.iter().map(|&(it, _)| self.extract(it, 0, 1)).collect();
                self.emit(Op::Build, inst.ty, &parts)
            });
        }
        let a = sources[0].0;
        let b = sources.iter().map(|source| source.0).find(|&it| it != a).unwrap_or(a);
        let is_shuffle = is_flat_build
            && sources.len() <= Lanes::MAX
            && self.ty(a) == self.ty(b)
            && usize::from(self.ty(a).lanes) <= Lanes::MAX
            && sources.iter().all(|source| [a, b].contains(&source.0));
        is_shuffle.then(|| {
            let pick = |&(source, lane): &Source| lane + u8::from(source != a) * self.ty(a).lanes;
            let picks: Vec<u8> = sources.iter().map(pick).collect();
            self.emit(Op::Shuffle(Lanes::new(&picks)), inst.ty, &[a, b])
        })
    }

    /// Whether `value` is a scalar or the same in every lane by its nature.
    fn is_one_lane(&self, value: Value) -> bool {
        !self.ty(value).is_vector() || self.op(value).is_floating()
    }

    /// `scalar` may also be a constant with any number of lanes.
    fn splat(&mut self, ty: Type, scalar: Value) -> Value {
        match self.op(scalar) {
            op if op.is_floating() => self.function.intern(op, ty),
            _ if ty.is_vector() => self.emit(Op::Splat, ty, &[scalar]),
            _ => scalar,
        }
    }

    fn extract(&mut self, vector: Value, first: u8, lanes: u8) -> Value {
        let ty = self.ty(vector).with_lanes(lanes);
        match self.op(vector) {
            op if op.is_floating() => self.function.intern(op, ty),
            _ if ty == self.ty(vector) => vector,
            _ => self.emit(Op::Extract(first), ty, &[vector]),
        }
    }
}
