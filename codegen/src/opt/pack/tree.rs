//! Grows the packs that feed a seed, and weighs them against the scalars.

use std::cmp::Reverse;

use gantry_backend::Machine;
use gantry_ir::analysis::alias::split_offset;
use gantry_ir::{Access, BinOp, Cast, Cfg, Function, Op, SecondaryMap, UnOp, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::order::Order;

/// The most packs that one seed adds.
const MAX_PACKS: usize = 128;

pub type Scalars = SmallVec<[Value; 8]>;
pub type PackId = usize;

pub struct Pack {
    pub lanes: Scalars,
    pub kind: Kind,
}

pub enum Kind {
    /// One operation for all lanes. It comes after the `last` of them.
    Alike {
        op: Op,
        operands: SmallVec<[PackId; 3]>,
        last: Value,
    },
    /// Put together from the scalars.
    Built,
    Shuffled(PackId, SmallVec<[u8; 8]>),
    /// Another with some of its lanes negated.
    Signed(PackId, SmallVec<[bool; 8]>),
}

/// The instructions that use each value. `None` is a terminator.
pub struct Users(SecondaryMap<Value, SmallVec<[Option<Value>; 2]>>);

impl Users {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut users = SecondaryMap::<Value, SmallVec<_>>::new();
        for data in cfg.order().iter().map(|&block| &function.blocks[block]) {
            for &value in &data.insts {
                function.args(value).iter().for_each(|&arg| users[arg].push(Some(value)));
            }
            data.terminator.uses().for_each(|used| users[used].push(None));
        }
        Self(users)
    }
}

/// The packs of one block.
pub struct Forest<'a> {
    function: &'a Function,
    order: Order<'a>,
    users: &'a Users,
    machine: Machine,
    pub packs: Vec<Pack>,
    by_lanes: FxHashMap<Scalars, PackId>,
    /// The scalars that the packs so far have made dead.
    dead: FxHashSet<Value>,
    /// The first pack of the tree in hand.
    first: PackId,
    /// How many packs that tree has begun.
    tries: usize,
}

impl<'a> Forest<'a> {
    pub fn new(
        function: &'a Function,
        order: Order<'a>,
        users: &'a Users,
        machine: Machine,
    ) -> Self {
        let (packs, by_lanes, dead) = Default::default();
        Self { function, order, users, machine, packs, by_lanes, dead, first: 0, tries: 0 }
    }

    /// Tells whether the stores, in the order of their addresses, were packed.
    pub fn try_seed(&mut self, stores: Scalars) -> bool {
        (self.first, self.tries) = (self.packs.len(), 0);
        let Some(kind) = self.access(&stores) else { return false };
        self.packs.push(Pack { lanes: stores, kind });
        let (dying, extraction) = self.deaths();
        let saved: u64 = dying.iter().map(|&it| self.price(self.function.op(it))).sum();
        let spent: u64 = self.packs[self.first..].iter().map(|pack| self.cost(pack)).sum();
        let pays = spent + extraction < saved;
        if pays {
            self.dead.extend(dying);
            self.order.commit();
        } else {
            self.packs.drain(self.first..).for_each(|pack| _ = self.by_lanes.remove(&pack.lanes));
            self.order.roll_back();
        }
        pays
    }

    fn grow(&mut self, lanes: Scalars) -> PackId {
        if let Some(&id) = self.by_lanes.get(&lanes) {
            return id;
        }
        self.tries += 1;
        let is_worth_trying = self.tries < MAX_PACKS && lanes.iter().any(|&lane| lane != lanes[0]);
        let kind = match self.function.op(lanes[0]) {
            _ if !is_worth_trying => None,
            _ if let Some(kind) = self.negation(&lanes) => Some(kind),
            _ if let Some(kind) = self.reordering(&lanes) => Some(kind),
            Op::Load(_) => self.access(&lanes),
            _ => self.arithmetic(&lanes),
        };
        self.by_lanes.insert(lanes.clone(), self.packs.len());
        self.packs.push(Pack { lanes, kind: kind.unwrap_or(Kind::Built) });
        self.packs.len() - 1
    }

    /// The lane that comes last, with its position. `None` unless all are in the block.
    fn last(&self, lanes: &[Value]) -> Option<(u32, Value)> {
        lanes
            .iter()
            .try_fold((0, lanes[0]), |last, &it| Some(last.max((self.order.position(it)?, it))))
    }

    /// The base and the offset of a plain load or store.
    fn place(&self, access: Value) -> Option<(Value, i64)> {
        matches!(self.function.op(access), Op::Load(it) | Op::Store(it) if !it.volatile)
            .then(|| split_offset(self.function, self.function.args(access)[0]))
    }

    fn access(&mut self, lanes: &[Value]) -> Option<Kind> {
        let function = self.function;
        let data = |access: Value| function.args(access).get(1).copied();
        let ((base, start), (end, last)) = (self.place(lanes[0])?, self.last(lanes)?);
        let size = i64::from(function.ty(data(last).unwrap_or(last)).bytes());
        let is_run = (0..).zip(lanes).all(|(index, &lane)| {
            self.place(lane) == Some((base, start.wrapping_add(index * size)))
        });
        if !is_run || !self.order.put_off(lanes, end) {
            return None;
        }
        let stored = lanes.iter().map(|&lane| data(lane)).collect::<Option<Scalars>>();
        let op = if stored.is_some() { Op::Store } else { Op::Load }(Access::PLAIN);
        let operands = stored.map(|stored| self.grow(stored)).into_iter().collect();
        Some(Kind::Alike { op, operands, last })
    }

    /// Lanes that are a pack already, or a run of loads, in another order.
    fn reordering(&mut self, lanes: &Scalars) -> Option<Kind> {
        let mut sorted = lanes.clone();
        match lanes.iter().all(|&lane| self.place(lane).is_some()) {
            true => sorted.sort_by_key(|&lane| self.place(lane)),
            false => sorted.reverse(),
        }
        let size = i64::from(self.function.ty(lanes[0]).bytes());
        let is_next = |pair: &[Value]| match (self.place(pair[0]), self.place(pair[1])) {
            (Some((base, offset)), Some(next)) => next == (base, offset.wrapping_add(size)),
            _ => false,
        };
        let is_alike = |&id: &PackId| matches!(self.packs[id].kind, Kind::Alike { .. });
        let is_at_hand =
            self.by_lanes.get(&sorted).is_some_and(is_alike) || sorted.windows(2).all(is_next);
        (is_at_hand && sorted != *lanes).then(|| {
            let pick = |lane| sorted.iter().take_while(|&it| it != lane).count() as u8;
            let picks = lanes.iter().map(pick).collect();
            Kind::Shuffled(self.grow(sorted), picks)
        })
    }

    /// Lanes of which only some are negations, as in a product of complex numbers.
    fn negation(&mut self, lanes: &[Value]) -> Option<Kind> {
        let function = self.function;
        let negated: SmallVec<_> =
            lanes.iter().map(|&lane| function.op(lane) == Op::Unary(UnOp::FNeg)).collect();
        (negated.contains(&true) && negated.contains(&false)).then(|| {
            let inner =
                |(&lane, &is_negated)| if is_negated { function.args(lane)[0] } else { lane };
            Kind::Signed(self.grow(lanes.iter().zip(&negated).map(inner).collect()), negated)
        })
    }

    fn arithmetic(&mut self, lanes: &[Value]) -> Option<Kind> {
        let (function, (_, last)) = (self.function, self.last(lanes)?);
        // `a - b` is `a + -b`, to the bit.
        let is_difference = |&lane: &Value| function.op(lane) == Op::Binary(BinOp::FSub);
        let is_mixed = !lanes.iter().all(is_difference);
        let op_of = |lane| match is_mixed && is_difference(&lane) {
            true => Op::Binary(BinOp::FAdd),
            false => function.op(lane),
        };
        let op = Some(op_of(last)).filter(|&op| is_packable(op))?;
        let types = |lane| function.args(lane).iter().map(|&arg| function.ty(arg));
        let is_like_last = |&lane: &Value| op_of(lane) == op && types(lane).eq(types(last));
        if !lanes.iter().all(is_like_last) || types(last).any(|ty| ty.is_vector() || ty.is_ptr()) {
            return None;
        }
        let mut rows: Vec<Scalars> = lanes.iter().map(|&it| function.args(it).into()).collect();
        let commutes = op == Op::Fma || matches!(op, Op::Binary(op) if op.is_commutative());
        for index in (1..rows.len()).filter(|&index| commutes && !is_difference(&lanes[index])) {
            let [(a, b), (x, y)] = [index - 1, index].map(|it| (rows[it][0], rows[it][1]));
            if self.likeness(a, y) + self.likeness(b, x) > self.likeness(a, x) + self.likeness(b, y)
            {
                rows[index].swap(0, 1);
            }
        }
        let column = |index| self.grow(rows.iter().map(|row| row[index]).collect());
        let mut operands: SmallVec<[PackId; 3]> = (0..rows[0].len()).map(column).collect();
        if is_mixed && lanes.iter().any(is_difference) {
            let kind = Kind::Signed(operands[1], lanes.iter().map(is_difference).collect());
            operands[1] = self.packs.len();
            self.packs.push(Pack { lanes: Scalars::new(), kind });
        }
        Some(Kind::Alike { op, operands, last })
    }

    /// How well two values would go in neighbouring lanes.
    fn likeness(&self, a: Value, b: Value) -> u32 {
        let unsigned = |value| match self.function.op(value) {
            Op::Unary(UnOp::FNeg) => self.function.args(value)[0],
            _ => value,
        };
        let (a, b) = (unsigned(a), unsigned(b));
        match (self.place(a), self.place(b)) {
            _ if a == b => 3,
            (Some(a), Some(b)) => 1 + u32::from(a.0 == b.0),
            _ => (self.function.op(a) == self.function.op(b)).into(),
        }
    }

    /// The scalars that the tree in hand makes dead, and the cost of extracting those of them that
    /// are still wanted.
    fn deaths(&self) -> (FxHashSet<Value>, u64) {
        let tree = &self.packs[self.first..];
        let is_built = |pack: &&Pack| matches!(pack.kind, Kind::Built);
        let built: FxHashSet<Value> =
            tree.iter().filter(is_built).flat_map(|pack| pack.lanes.iter().copied()).collect();
        let mut members: Vec<(Value, Option<u32>)> = Vec::new();
        for pack in tree {
            let (function, lanes) = (self.function, pack.lanes.iter());
            match pack.kind {
                Kind::Alike { op, last, .. } => {
                    let from = self.order.position(last).filter(|_| op.is_pure());
                    members.extend(lanes.map(|&lane| (lane, from)));
                }
                Kind::Signed(..) => {
                    let negations = lanes.filter(|&&it| function.op(it) == Op::Unary(UnOp::FNeg));
                    members.extend(negations.map(|&lane| (lane, None)));
                }
                _ => {}
            }
        }
        members.sort_by_key(|it| Reverse(self.order.position(it.0)));
        let (mut dying, mut extraction) = (FxHashSet::default(), 0);
        for (scalar, extracted_from) in members.into_iter().filter(|it| !self.dead.contains(&it.0))
        {
            let is_alive = |user: &Value| !self.dead.contains(user) && !dying.contains(user);
            let users = self.users.0[scalar].iter().filter(|it| it.as_ref().is_none_or(is_alive));
            let position = |user: &Option<_>| user.and_then(|it| self.order.position(it));
            let first_use = users.map(|user| position(user).unwrap_or(u32::MAX)).min();
            match first_use.or(built.contains(&scalar).then_some(u32::MAX)) {
                None => {}
                Some(used) if extracted_from.is_some_and(|from| from < used) => {
                    extraction += self.machine.isa.costs.scalar.shuffle;
                }
                Some(_) => continue,
            }
            dying.insert(scalar);
        }
        (dying, extraction)
    }

    fn cost(&self, pack: &Pack) -> u64 {
        let costs = &self.machine.isa.costs.scalar;
        match pack.kind {
            Kind::Alike { op, .. } => self.price(op),
            Kind::Shuffled(..) | Kind::Signed(..) => costs.shuffle,
            // Constants cost nothing, and a load or what comes from outside is broadcast for little.
            Kind::Built if pack.lanes.iter().all(|&it| self.function.op(it).is_floating()) => 0,
            Kind::Built if pack.lanes.iter().all(|&it| it == pack.lanes[0]) => {
                let is_free = self.order.position(pack.lanes[0]).is_none()
                    || self.place(pack.lanes[0]).is_some();
                if is_free { 1 } else { costs.shuffle }
            }
            Kind::Built => costs.shuffle * pack.lanes.len() as u64,
        }
    }

    fn price(&self, op: Op) -> u64 {
        let costs = &self.machine.isa.costs.scalar;
        match op {
            Op::Load(_) => costs.load,
            Op::Store(_) => costs.store,
            // It is part of the operation that uses it.
            Op::Unary(UnOp::FNeg) => 0,
            Op::Binary(BinOp::FDiv) | Op::Unary(UnOp::Sqrt) => costs.float_divide,
            Op::Binary(op) if !op.is_float() => costs.integer,
            _ => costs.float,
        }
    }
}

/// Whether it is about as quick on a vector as on a scalar, on any machine.
fn is_packable(op: Op) -> bool {
    use BinOp::{Add, And, Or, Sub, Xor};
    match op {
        Op::Fma | Op::Select | Op::Convert(Cast::FloatResize) => true,
        Op::Compare(cond) => cond.is_float(),
        Op::Unary(op) => op >= UnOp::FNeg,
        Op::Binary(op) => op.is_float() || matches!(op, Add | Sub | And | Or | Xor),
        _ => false,
    }
}
