//! Makes the items of a sub-group take turns, for code in which one may wait for another.
//!
//! ```text
//! lock(); work(); unlock(); x = exchange(x, 0); rest();
//! =>  loop { if any item can run, the first of them runs alone up to its next meeting;
//!            otherwise those at the earliest meeting do its operation together }
//! ```
//!
//! The items must share the lanes for their sub-group's operations, but need not share anything
//! else. They also meet at the end of each trip of a loop around such an operation, so that none
//! gets a trip ahead. Leaves: irreducible flow, and no value that is known to be uniform.

use gantry_ir::analysis::divergence::{self, Order};
use gantry_ir::edit::repair::demote_values;
use gantry_ir::{
    BinOp, Block, Builder, Cast, Cfg, Cond, Edge, EntitySet, Function, Op, Scalar, Terminator,
    Type, UnOp, Value, ssa,
};

use super::ALONG;

/// An item's state is `n` at the `n`th meeting, `!n` where it can go on after that, or this.
const RETURNED: i64 = i32::MAX as i64;

/// Three blocks in a row, of which `together` has the operation, if there is one.
struct Meeting {
    before: Block,
    together: Block,
    after: Block,
}

pub fn take_turns(function: &mut Function, lanes: u8) {
    divergence::prepare(function);
    let meetings = split_at_meetings(function);
    let cfg = Cfg::new(function);
    demote_values(function, &cfg);

    let [head, next, done] = [(); 3].map(|()| function.add_block());
    let [state, next_state] = [head, next].map(|block| function.add_param(block, Type::I32));
    let mut b = Builder::new(function, done);
    b.terminate(Terminator::Return(None));
    let mut suspend = |block, state| {
        b.block = block;
        let state = b.int(Type::I32, state);
        b.jump(Edge::new(next, &[state]));
    };
    for (number, meeting) in (0..).zip(&meetings) {
        suspend(meeting.before, number);
        suspend(meeting.together, !number);
    }
    for &block in cfg.order() {
        if b.function.successors(block).next().is_none() {
            b.block = block;
            let returned = b.int(Type::I32, RETURNED);
            b.jump(Edge::new(next, &[returned]));
        }
    }
    b.block = next;
    let goes_on = b.compare_imm(Cond::Ne, next_state, RETURNED);
    b.branch(goes_on, Edge::new(head, &[next_state]), done);

    b.block = head;
    dispatch(&mut b, &meetings, state, lanes, &Edge::new(next, &[state]));
    ssa::construct(function);
}

/// The first meeting is at the entry, and the rest follow in the order of linearised code.
fn split_at_meetings(function: &mut Function) -> Vec<Meeting> {
    let order = Order::new(function);
    let (mut meetings, mut around_meetings) = (Vec::new(), EntitySet::new());
    for &whole in &order.blocks {
        let (mut block, insts) = (whole, std::mem::take(&mut function.blocks[whole].insts));
        let mut meet = |function: &mut Function, before: Block, operation: Option<Value>| {
            let [together, after] = [(); 2].map(|()| function.add_block());
            let onward = &mut function.blocks[before].terminator;
            function.blocks[after].terminator =
                std::mem::replace(onward, Terminator::Jump(together.into()));
            function.blocks[together].insts.extend(operation);
            function.blocks[together].terminator = Terminator::Jump(after.into());
            meetings.push(Meeting { before, together, after });
            after
        };
        if whole == function.entry {
            block = meet(function, block, None);
        }
        for value in insts {
            if function.op(value).is_convergent() {
                around_meetings.extend(order.loops.around(whole));
                block = meet(function, block, Some(value));
            } else {
                function.blocks[block].insts.push(value);
            }
        }
        let is_latch = |&id: &_| order.loops[id].latches.contains(&whole);
        if order
            .loops
            .innermost(whole)
            .filter(is_latch)
            .is_some_and(|id| around_meetings.contains(id))
        {
            meet(function, block, None);
        }
    }
    meetings
}

/// Sends the items whose turn it is on their way, and the others along `stay`.
fn dispatch(b: &mut Builder, meetings: &[Meeting], state: Value, lanes: u8, stay: &Edge) {
    let [alone, resume, meet] = [(); 3].map(|()| b.function.add_block());
    let can_run = b.compare_imm(Cond::SLt, state, 0);
    let runners = b.emit(Op::Ballot, Type::I32, &[can_run]);
    let any = b.compare_imm(Cond::Ne, runners, 0);
    b.branch(any, alone, meet);

    b.block = alone;
    let id = b.convert(Cast::Trunc, Scalar::I32, b.function.params()[ALONG]);
    let (lane, first) = (b.binary_imm(BinOp::URem, id, lanes.into()), b.unary(UnOp::Ctz, runners));
    let has_turn = b.compare(Cond::Eq, lane, first);
    b.branch(has_turn, resume, stay.clone());

    b.block = resume;
    for (number, meeting) in (0..).zip(meetings) {
        let (is_here, other) = (b.compare_imm(Cond::Eq, state, !number), b.function.add_block());
        b.branch(is_here, meeting.after, other);
        b.block = other;
    }
    b.jump(stay.clone());

    b.block = meet;
    for (number, meeting) in (0..).zip(meetings) {
        let [this, later] = [(); 2].map(|()| b.function.add_block());
        let is_here = b.compare_imm(Cond::Eq, state, number);
        let present = b.emit(Op::Ballot, Type::I32, &[is_here]);
        let any = b.compare_imm(Cond::Ne, present, 0);
        b.branch(any, this, later);
        b.block = this;
        b.branch(is_here, meeting.together, stay.clone());
        b.block = later;
    }
    b.jump(stay.clone());
}
