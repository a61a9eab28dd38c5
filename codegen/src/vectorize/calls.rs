//! Calls that all lanes make at once.
//!
//! ```text
//! v2 = call f, p, v1   =>   store area, v1;  call f.x16, mask, area, p;  v2 = load area + 64
//! ```
//!
//! A function is compiled again for each way in which its callers' lanes differ. What varies
//! crosses the call in an *area* of the caller's, with an element for each lane. So the new version
//! is an item function like any other, whose parameters are uniform.

use std::cell::RefCell;

use gantry_backend::Machine;
use gantry_ir::analysis::divergence::{self, Divergence, Shape, Trust};
use gantry_ir::{
    BinOp, Builder, Cast, Cfg, EntityRef, FuncId, Function, Inlining, Module, Op, SecondaryMap,
    SlotData, Space, Terminator, Type, Value, Wrap,
};

use super::values::Values;
use super::{Body, Estimate, ITEM, Setting, Tile, Widener};
use crate::opt::Clones;

/// After a function has this many versions of one width, the next serves all their callers too.
const EXACT_VERSIONS: usize = 2;

/// The functions that lanes may call together, and the versions of them that have been asked for.
#[derive(Default)]
pub struct Callees {
    weights: SecondaryMap<FuncId, Option<Weight>>,
    /// The module has this many functions, and the versions will follow them.
    functions: usize,
    versions: RefCell<Vec<Version>>,
}

/// What a call costs, for the [`Estimate`] of its caller.
#[derive(Clone, Copy)]
pub(super) struct Weight {
    pub one_item: u64,
    pub one_register: u64,
    pub size: usize,
}

#[derive(Clone)]
pub struct Version {
    pub of: FuncId,
    pub lanes: u8,
    /// The stride of each parameter from lane to lane, if it has one.
    strides: Vec<Option<i64>>,
}

impl Callees {
    /// `is_fit` tells whether a function may run in lanes at all.
    pub fn new(module: &Module, machine: Machine, is_fit: impl Fn(&Function) -> bool) -> Self {
        let mut callees = Self { functions: module.functions.len(), ..Self::default() };
        for id in module.callees_first().into_iter().filter(|&id| id != Module::ENTRY) {
            let function = &module.functions[id];
            if function.inlining != Inlining::Cold && is_fit(function) {
                callees.weights[id] = Some(callees.weigh(function, machine));
            }
        }
        callees
    }

    /// Takes numbers to vary and pointers not to, as is usual.
    fn weigh(&self, function: &Function, machine: Machine) -> Weight {
        let function = divergence::prepared(function);
        let divergence = Divergence::new(&function, |value| match function.op(value) {
            Op::Param if !function.ty(value).is_ptr() => Some(Shape::VARYING),
            Op::SlotAddr(_) => Some(Shape::strided(1)),
            _ => None,
        });
        let estimate = Estimate::with(&function, &divergence, machine, None, Some(self));
        let each = estimate.in_lanes(machine.lanes(), Tile::SINGLE);
        Weight {
            one_item: estimate.one_at_a_time() as u64,
            one_register: (each * f32::from(machine.lanes())) as u64,
            size: estimate.size,
        }
    }

    /// `None` if lanes call it in turn.
    pub(super) fn weight(&self, id: FuncId) -> Option<Weight> {
        self.weights[id]
    }

    /// The version that is to be function `id` of the module, if that has been asked for.
    pub fn version(&self, id: FuncId) -> Option<Version> {
        self.versions.borrow().get(id.index() - self.functions).cloned()
    }

    /// A version that can stand for `wanted`.
    fn request(&self, mut wanted: Version) -> (FuncId, Version) {
        let mut versions = self.versions.borrow_mut();
        let is_akin = |it: &&Version| (it.of, it.lanes) == (wanted.of, wanted.lanes);
        let others: Vec<&Version> = versions.iter().filter(is_akin).collect();
        if others.len() >= EXACT_VERSIONS && !others.iter().any(|it| it.serves(&wanted)) {
            for (index, stride) in wanted.strides.iter_mut().enumerate() {
                stride.take_if(|&mut it| others.iter().any(|o| o.strides[index] != Some(it)));
            }
        }
        let index = versions.iter().position(|it| it.serves(&wanted)).unwrap_or_else(|| {
            versions.push(wanted);
            versions.len() - 1
        });
        (FuncId::new(self.functions + index), versions[index].clone())
    }
}

impl Version {
    fn serves(&self, wanted: &Self) -> bool {
        (self.of, self.lanes) == (wanted.of, wanted.lanes)
            && self.strides.iter().zip(&wanted.strides).all(|(a, b)| a.is_none() || a == b)
    }

    /// After the ids, it takes the area and the first lane of each parameter that has a stride.
    pub fn item_function(&self, source: &Function) -> Function {
        let mut function = Function::new(&*source.name, &[Type::I64; ITEM + 1], Type::VOID);
        function.slots = source.slots.clone();
        let (entry, lane) = (function.entry, function.params()[ITEM]);
        let start = function.add_param(entry, Type::ptr(Space::Private));
        let (mut b, mut clones) = (Builder::new(&mut function, entry), Clones::importing(source));
        let mut area = Area { start, lanes: self.lanes, used: 0 };
        for (&param, &stride) in source.params().iter().zip(&self.strides) {
            let ty = source.ty(param);
            let value = if let Some(stride) = stride {
                let first = b.function.add_param(entry, ty);
                advanced(&mut b, first, lane, stride)
            } else {
                let places = area.elements(&mut b, ty, lane);
                let parts: Values = places.iter().map(|&at| b.load_any(ty.lane(), at)).collect();
                b.build(&parts)
            };
            clones.bind(param, value);
        }
        let results = area.elements(&mut b, source.result, lane);

        let cfg = Cfg::new(source);
        clones.copy_blocks(b.function, cfg.order(), Some(entry));
        for &block in cfg.order() {
            b.block = clones.block(block);
            if let Terminator::Return(Some(result)) = b.function.blocks[b.block].terminator {
                for (index, &at) in (0..).zip(&results) {
                    let component = b.extract(result, index);
                    b.store_any(at, component);
                }
                b.terminate(Terminator::Return(None));
            }
        }
        function
    }
}

fn advanced(b: &mut Builder, first: Value, lane: Value, stride: i64) -> Value {
    if stride == 0 {
        return first;
    }
    let ty = b.ty(first);
    let lane = b.resize(Cast::ZExt, ty.as_int().scalar, lane);
    let distance = b.binary_imm(BinOp::Mul, lane, stride);
    if ty.is_ptr() { b.ptr_add(first, distance) } else { b.binary(BinOp::Add, first, distance) }
}

/// Hands out an array of lanes for each component of the varying arguments, then of the result.
struct Area {
    start: Value,
    lanes: u8,
    used: u64,
}

impl Area {
    const ALIGN: u32 = 64;

    fn arrays(&mut self, b: &mut Builder, ty: Type) -> Values {
        let bytes = u64::from(ty.with_lanes(self.lanes).bytes().next_multiple_of(Self::ALIGN));
        let array = |_| {
            self.used += bytes;
            b.ptr_offset(self.start, (self.used - bytes) as i64)
        };
        (0..if ty.is_void() { 0 } else { ty.lanes }).map(array).collect()
    }

    fn elements(&mut self, b: &mut Builder, ty: Type, lane: Value) -> Values {
        let size = b.int(Type::I64, ty.scalar.bytes().into());
        let offset = b.binary_with(BinOp::Mul, Wrap::NEVER, lane, size);
        self.arrays(b, ty).into_iter().map(|array| b.ptr_add(array, offset)).collect()
    }
}

/// The callees, if lanes call `id` together. A function of whole vectors fills the registers alone.
fn together<'a>(id: FuncId, setting: Setting<'a>, joined: Option<u8>) -> Option<&'a Callees> {
    setting.callees.filter(|callees| joined.is_none() && callees.weight(id).is_some())
}

impl Body {
    pub fn calls_together(&self, id: FuncId, setting: Setting) -> bool {
        together(id, setting, self.joined).is_some()
    }
}

impl Widener<'_> {
    pub(super) fn widen_call(&mut self, call: Value) {
        let (source, lanes) = (self.source, self.lanes);
        let Op::Call(of) = source.op(call) else { return self.call_in_turn(call) };
        let Some(callees) = together(of, self.setting, self.joined) else {
            return self.call_in_turn(call);
        };
        let stride = |&arg: &Value| {
            Some(self.shape(arg)).filter(|it| it.trust == Trust::Exact).map(|it| it.stride)
        };
        let strides = source.args(call).iter().map(stride).collect();
        let (id, version) = callees.request(Version { of, lanes, strides });

        let slot = SlotData { name: "".into(), size: 0, align: Area::ALIGN };
        let slot = self.b.function.slots.push(slot);
        let start = self.b.emit(Op::SlotAddr(slot), Type::ptr(Space::Private), &[]);
        let (mut area, mut args) =
            (Area { start, lanes, used: 0 }, vec![self.mask_or_all(), start]);
        for (&arg, stride) in source.args(call).iter().zip(version.strides) {
            if stride.is_some() {
                args.push(self.first(arg));
                continue;
            }
            let arrays = area.arrays(&mut self.b, source.ty(arg));
            for (array, component) in arrays.into_iter().zip(self.components(arg)) {
                self.b.store_any(array, component);
            }
        }
        self.b.emit(Op::Call(id), Type::VOID, &args);
        let ty = source.ty(call);
        let arrays = area.arrays(&mut self.b, ty);
        let results = arrays.iter().map(|&at| self.b.load_any(ty.with_lanes(lanes), at)).collect();
        self.b.function.slots[slot].size = area.used;
        self.define(call, results);
    }
}
