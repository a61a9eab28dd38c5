//! Cuts a counted loop into strips of a few trips, with or without a barrier after each.
//!
//! ```text
//! for (i = 0; i < n; i++) f(i);   =>   for (each strip) { for (4 trips) f(i++); barrier; }  the rest
//! ```
//!
//! In lockstep every item must make as many strips as the others, so items whose loops start apart
//! first agree on the least count. Needs: the code of one item, with the loop not yet rotated.
//! Leaves: work for `unroll`.

use gantry_ir::edit::Nest;
use gantry_ir::{AtomicOp, Builder, Cond, Edge, GlobalData, Home, Module, Op, Space, Type};

use super::Counted;
use super::strips::Strips;

/// Fewer strips than this do not make up for the barriers.
pub const FEWEST_STRIPS: u8 = 4;

pub struct StripMining {
    pub counted: Counted,
    pub strip: u8,
    pub in_lockstep: bool,
    /// Whether every item starts from the same count.
    pub starts_alike: bool,
}

pub fn strip_mine(module: &mut Module, nest: &Nest, plan: &StripMining) {
    let Module { functions, globals, .. } = module;
    let mut strips = Strips::new(&mut functions[Module::ENTRY], nest, &plan.counted);
    let barrier = |b: &mut Builder| _ = b.emit(Op::Barrier, Type::VOID, &[]);
    let own = strips.room(strips.first());
    if plan.starts_alike {
        let trips = strips.trips(own, plan.strip);
        let pause = |b: &mut Builder| _ = plan.in_lockstep.then(|| barrier(b));
        pause(&mut strips.b);
        strips.finish(trips, plan.strip, pause);
        return;
    }

    // The item with the least room decides, unless none can have enough for that to be worth asking.
    barrier(&mut strips.b);
    let ty = strips.b.ty(own);
    let zero = strips.b.int(ty, 0);
    let most = strips.room(zero);
    let most_trips = strips.trips(most, plan.strip);
    let b = &mut strips.b;
    let [ask, join] = [(); 2].map(|()| b.function.add_block());
    let least = b.function.add_param(join, ty);
    let enough = i64::from(plan.strip) * i64::from(FEWEST_STRIPS);
    let is_short = b.compare_imm(Cond::ULt, most_trips, enough);
    b.branch(is_short, Edge::new(join, &[zero]), ask);

    b.block = ask;
    let (space, home, size) = (Space::Local, Home::Group, ty.bytes().into());
    let cell = GlobalData { name: "room".into(), space, size, align: 8, home, contents: None };
    let cell = b.emit(Op::GlobalAddr(globals.push(cell)), Type::ptr(space), &[]);
    b.store(cell, most);
    barrier(b);
    b.emit(Op::Atomic(AtomicOp::UMin), ty, &[cell, own]);
    barrier(b);
    let agreed = b.load(ty, cell);
    b.jump(Edge::new(join, &[agreed]));

    b.block = join;
    let trips = strips.trips(least, plan.strip);
    strips.finish(trips, plan.strip, barrier);
}
