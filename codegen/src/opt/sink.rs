//! Moves a pure instruction into the one conditional block that uses it.
//!
//! The other paths then skip it. Nothing moves into a loop, or out of one, whose operands would
//! have to outlive it. Leaves: the edges unchanged.

use gantry_ir::{Block, Cfg, Dominators, Function, Loops, SecondaryMap, Value};

#[derive(Clone, Copy, Default, PartialEq)]
enum Users {
    #[default]
    None,
    In(Block),
    Scattered,
}

pub fn sink(function: &mut Function) {
    let cfg = Cfg::new(function);
    if cfg.order().len() == 1 {
        return;
    }
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    let mut users = SecondaryMap::<Value, Users>::with_capacity(function.values.len());
    let note = |users: &mut Users, block| {
        let is_alone = [Users::None, Users::In(block)].contains(users);
        *users = if is_alone { Users::In(block) } else { Users::Scattered };
    };
    // Backwards, so that each instruction comes after all its uses have settled.
    let mut arrivals = SecondaryMap::<Block, Vec<Value>>::new();
    for &block in cfg.order().iter().rev() {
        function.blocks[block].terminator.uses().for_each(|value| note(&mut users[value], block));
        let mut staying = Vec::new();
        for value in std::mem::take(&mut function.blocks[block].insts).into_iter().rev() {
            let home = match users[value] {
                Users::In(user)
                    if function.op(value).is_pure()
                        && cfg.predecessors(user).len() == 1
                        && loops.innermost(user) == loops.innermost(block) =>
                {
                    user
                }
                _ => block,
            };
            function.args(value).iter().for_each(|&arg| note(&mut users[arg], home));
            if home == block { &mut staying } else { &mut arrivals[home] }.push(value);
        }
        arrivals[block] = staying;
    }
    for &block in cfg.order() {
        function.blocks[block].insts.extend(arrivals[block].iter().rev());
    }
}
