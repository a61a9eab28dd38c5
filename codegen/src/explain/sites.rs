//! Numbers the instructions of the source, so that their copies can be known after any pass.
//!
//! Passes keep locations and never look into them, so the number takes the place of the line.

use gantry_ir::{EntitySet, Function, Location, Module, Op, Terminator, Value};

use super::Line;

pub struct Site {
    pub line: Line,
    pub role: Role,
    /// Of the type that it loads or stores.
    pub lanes: u8,
}

#[derive(PartialEq, Eq)]
pub enum Role {
    /// A load, store or copy.
    Access,
    Atomic,
    Barrier,
    /// What a branch tests.
    Condition,
    /// A call of one of the program's functions.
    Call(String),
    /// A call of the runtime.
    Service,
    /// A call of the built-in library. What is inlined in its place has its number.
    Library {
        is_for_images: bool,
    },
    Other,
}

pub struct Sites(Vec<Site>);

impl Sites {
    pub fn number(module: &mut Module) -> Self {
        let is_placed =
            |function: &Function| function.values.values().any(|it| it.location.line != 0);
        let callees: Vec<_> =
            module.functions.values().map(|f| (f.name.clone(), is_placed(f))).collect();
        let mut sites = Vec::new();
        for function in module.functions.values_mut() {
            let mut conditions = EntitySet::new();
            for block in function.blocks.values() {
                if let Terminator::Branch(condition, _) = block.terminator {
                    conditions.insert(condition);
                }
            }
            for value in function.values.keys() {
                let Location { file, line, .. } = function.values[value].location;
                if line == 0 {
                    continue;
                }
                let role = match function.op(value) {
                    Op::Load(_) | Op::Store(_) | Op::MemCopy | Op::MemSet => Role::Access,
                    Op::Atomic(_) => Role::Atomic,
                    Op::Barrier => Role::Barrier,
                    Op::CallIndirect => Role::Service,
                    Op::Call(callee) => match &callees[callee.as_u32() as usize] {
                        (name, true) => Role::Call(name.clone()),
                        (name, false) => {
                            Role::Library { is_for_images: name.starts_with("__image_") }
                        }
                    },
                    _ if conditions.contains(value) => Role::Condition,
                    _ => Role::Other,
                };
                let lanes = function.ty(moved(function, value)).lanes;
                sites.push(Site { line: Line { file: file.into(), number: line }, role, lanes });
                function.values[value].location.line = sites.len() as u32;
            }
        }
        Self(sites)
    }

    pub fn of(&self, function: &Function, value: Value) -> Option<&Site> {
        self.0.get((function.values[value].location.line as usize).checked_sub(1)?)
    }

    pub fn lines(&self) -> impl Iterator<Item = Line> {
        self.0.iter().map(|site| site.line)
    }
}

/// What an instruction stores, or else its result.
pub fn moved(function: &Function, value: Value) -> Value {
    match function.op(value) {
        Op::Store(_) | Op::MaskedStore => function.args(value)[1],
        Op::Scatter { .. } => function.args(value)[2],
        _ => value,
    }
}
