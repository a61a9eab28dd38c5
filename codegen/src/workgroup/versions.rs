//! Builds the versions of functions that the lanes of a region call together.

use gantry_ir::{Builder, Function, Module, Terminator, Type, ssa};

use super::{Config, private};
use crate::opt;
use crate::vectorize::{Arrangement, Body, Callees, ITEM, Setting};

/// Adds them to `module`, with those that they call in their turn.
pub(super) fn build(module: &mut Module, callees: &Callees, config: &Config) {
    // Only the entry knows where scratch memory starts.
    let setting = Setting { small_scratch: false, callees: Some(callees), ..config.setting };
    while let Some(version) = callees.version(module.functions.next_key()) {
        let mut item = version.item_function(&module.functions[version.of]);
        let context = opt::Context { facts: config.facts, globals: &module.globals };
        opt::scalarize(&mut item);
        opt::tidy(&mut item, context);
        private::place_in_frame(&mut item, version.lanes);
        opt::tidy(&mut item, context);
        let body =
            Body::new(item, (config.facts, config.setting.machine), Arrangement::default(), &[]);
        module.functions.push(widened(&body, version.lanes, setting));
    }
}

/// It takes a mask in place of the ids.
fn widened(body: &Body, lanes: u8, setting: Setting) -> Function {
    let item = body.analysed().0;
    let uniform = item.params()[ITEM + 1..].iter().map(|&param| item.ty(param));
    let params: Vec<Type> = [Type::BOOL.with_lanes(lanes)].into_iter().chain(uniform).collect();
    let mut function = Function::new(&*item.name, &params, Type::VOID);
    function.slots = item.slots.clone();
    let (entry, params) = (function.entry, function.params().to_vec());
    let mut b = Builder::new(&mut function, entry);
    let args = [&[b.int(Type::I64, 0); ITEM + 1], &params[1..]].concat();
    body.emit(&mut b, Setting { log: None, ..setting }, lanes, &[args], Some(params[0]));
    b.terminate(Terminator::Return(None));
    ssa::construct(&mut function);
    function
}
