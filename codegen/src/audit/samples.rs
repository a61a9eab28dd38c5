//! Made-up launches, for auditing code that has no real one.

use gantry_abi::{KernelInfo, NdRange};
use gantry_ir::analysis::facts::Facts;
use gantry_ir::{Module, Query, Space, Type};

use super::machine::{Machine, Stop};
use super::subject::Stage;
use super::values::{Lane, Lanes};
use super::{Scene, memory};
use crate::plan::LaunchView;

/// Memory holds small numbers, which make valid indices, and all of it is readable.
pub fn scene(launch: LaunchView) -> Scene {
    let read = &|address: u64, bytes: &mut [u8]| {
        for (word, at) in bytes.chunks_mut(4).zip(address / 4..) {
            word[0] = (at.wrapping_mul(at) % 61) as u8;
        }
        true
    };
    Scene { launch, program_data: 1 << 24, library_data: 1 << 28, read }
}

/// Calls each function of `module` with a few small numbers, and with pointers that are far apart.
pub fn audit_functions(module: &Module, facts: &Facts) -> Result<(), String> {
    let size = facts.queries.get(&Query::LocalSize(0)).map_or(1, |size| *size.start());
    let range = NdRange::new(3, [0; 3], [size; 3], [size; 3]);
    let mut arguments: Vec<u8> =
        (1..16).flat_map(|index: u64| (index << 32).to_le_bytes()).collect();
    for (&offset, &byte) in &facts.argument_bytes {
        arguments[offset as usize] = byte;
    }
    let launch = LaunchView { range: &range, arguments: &arguments, extents: &[] };
    let (stage, info) = (Stage::new("", module, facts, Vec::new()), KernelInfo::default());
    for (subject, seed) in stage.subjects.values().flat_map(|it| (0..3).map(move |seed| (it, seed)))
    {
        let sample = |(index, ty): (u64, Type)| {
            let bits = match ty.space() {
                Some(Space::Local) => memory::LOCAL.start + (index << 16),
                Some(Space::Private) => memory::PRIVATE.start + (index << 32),
                Some(_) => (16 + index) << 32,
                None => (seed * index % 4) & ty.lane_mask(),
            };
            Lanes::from_elem(Lane::of(bits), ty.lanes.into())
        };
        let types = subject.function.params().iter().map(|&param| subject.function.ty(param));
        let args: Vec<Lanes> = (1..).zip(types).map(sample).collect();
        let args: Vec<&[Lane]> = args.iter().map(|lanes| &lanes[..]).collect();
        let mut machine = Machine::new(&stage, &info, facts, scene(launch));
        for (global, data) in &module.globals {
            machine
                .memory
                .store(machine.variables[global], data.contents.as_deref().unwrap_or(&[]));
        }
        if let Err(Stop::Fault(fault)) = machine.call(subject, &args) {
            return Err(fault);
        }
    }
    Ok(())
}
