//! Differential tests: generated programs must leave memory as the IR's evaluator says they do,
//! through every emitter and allocator. `GANTRY_TEST_SEED` picks other programs.

mod generate;
mod interpret;
#[cfg(target_arch = "x86_64")]
mod listings;

use std::io::{self, Write};

use fastrand::Rng;
use gantry_ir::{Function, Module, Op, Space, Type, verify};
use memmap2::MmapMut;

use self::generate::{Generator, INPUT_BYTES, MEMORY_BYTES, SCALARS, operations};
use super::{MachineCode, crossings, emit};
use crate::legalize::legalize;
use crate::{Processor, Tier, lir};

const LANE_COUNTS: [u8; 10] = [1, 2, 3, 4, 6, 8, 16, 23, 32, 64];

/// A multiple of every page size.
const GUARD_BYTES: usize = 1 << 16;

fn seeded(offset: u64) -> Rng {
    let seed = std::env::var("GANTRY_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    Rng::with_seed(offset + (seed << 32))
}

/// The code of every emitter that can run `module` here.
fn compile(module: &Module) -> Vec<(&'static str, MachineCode)> {
    let host = Processor::host();
    let fuses = module.entry().values.values().any(|inst| inst.op == Op::Fma);
    let oldest = if fuses { host } else { Processor::OLDEST };
    for tier in [Tier::Cranelift, Tier::Avx2, Tier::Avx512] {
        let text = legalize(module.entry(), tier.machine(host)).unwrap().to_string();
        assert_eq!(text.parse::<lir::Function>().unwrap().to_string(), text);
    }
    let plainest = host.without(&["avx512vbmi", "avx512vpopcntdq", "avx512bitalg"]);
    let halved = Tier::Avx512.machine(plainest).halved().unwrap();
    let ways = [
        ("baseline", Tier::Baseline, Tier::Baseline.machine(host), true),
        ("cranelift", Tier::Cranelift, Tier::Cranelift.machine(oldest), false),
        ("avx2", Tier::Avx2, Tier::Avx2.machine(host), false),
        ("avx2 in a hurry", Tier::Avx2, Tier::Avx2.machine(host), true),
        ("avx512", Tier::Avx512, Tier::Avx512.machine(host), false),
        ("the plainest avx512, in a hurry", Tier::Avx512, Tier::Avx512.machine(plainest), true),
        ("the plainest avx512 at 256 bits", Tier::Avx512, halved, false),
    ];
    let ways = ways.into_iter().filter(|way| way.1 <= Tier::best_for(host));
    let through = |(name, _, machine, is_quick)| {
        (name, emit(module.clone(), machine, is_quick, (None, None)).unwrap())
    };
    ways.map(through).collect()
}

/// Fills `bytes` with numbers of several types, most of them at some edge.
fn fill(rng: &mut Rng, bytes: &mut [u8]) {
    for (region, scalar) in bytes.chunks_mut(INPUT_BYTES / SCALARS.len()).zip(SCALARS) {
        for lane in region.chunks_mut(scalar.bytes() as usize) {
            let bits = generate::edge_value(rng, Type::of(scalar));
            lane.copy_from_slice(&bits.to_le_bytes()[..lane.len()]);
        }
    }
}

/// Runs `module` on memory whose input ends at a guard page.
fn differences(module: &Module, rng: &mut Rng, runs: usize) -> String {
    let mut found = String::new();
    verify(module).unwrap();
    let codes = compile(module);
    let mut mapping = MmapMut::map_anon(MEMORY_BYTES + GUARD_BYTES).unwrap();
    let (memory, guard) = mapping.split_at_mut(MEMORY_BYTES);
    // SAFETY: the guard is whole pages of this mapping, and nothing reads it.
    let status = unsafe { libc::mprotect(guard.as_mut_ptr().cast(), GUARD_BYTES, libc::PROT_NONE) };
    assert_eq!(status, 0);
    for _ in 0..runs {
        let mut before = vec![0xa5; MEMORY_BYTES];
        fill(rng, &mut before[MEMORY_BYTES - INPUT_BYTES..]);
        let expected = interpret::run(module, memory.as_ptr() as u64, before.clone());
        for (name, code) in &codes {
            memory.copy_from_slice(&before);
            let mut pages = MmapMut::map_anon(code.bytes.len()).unwrap();
            pages.copy_from_slice(&code.bytes);
            let executable = pages.make_exec().unwrap();
            // SAFETY: the entry takes one pointer, and the interpreter saw it stay within `memory`.
            unsafe {
                let entry: extern "C" fn(*mut u8) = std::mem::transmute(executable.as_ptr());
                entry(memory.as_mut_ptr());
            }
            if let Some(difference) = expected.difference(module.entry(), memory) {
                found += &format!("{name}: {difference}\n");
            }
        }
    }
    found
}

fn module_of(rng: &mut Rng, body: impl FnOnce(&mut Generator<'_>)) -> Module {
    let mut function = Function::new("test", &[Type::ptr(Space::Global)], Type::VOID);
    let mut generator = Generator::new(&mut function, rng);
    body(&mut generator);
    generator.finish();
    let mut module = Module::default();
    module.functions.push(function);
    module.functions.push(generate::callee());
    module
}

#[test]
fn every_operation_at_every_type() {
    for tier in Tier::ALL.into_iter().filter(|&tier| tier > Tier::best_for(Processor::host())) {
        // The harness would hide what `eprintln!` says.
        writeln!(io::stderr(), "SKIPPED: this processor cannot run {} code", tier.name()).unwrap();
    }
    let mut rng = seeded(0);
    let check = |op| {
        let module = module_of(&mut rng, |generator| {
            let mut made = 0;
            for ty in
                SCALARS.iter().flat_map(|&scalar| LANE_COUNTS.map(|lanes| Type { scalar, lanes }))
            {
                let repeats = match ty.lanes {
                    1 => 8,
                    4 | 8 | 16 => 3,
                    _ => 1,
                };
                made += (0..repeats).filter(|_| generator.exhibit(op, ty)).count();
            }
            assert!(made > 0, "{op:?} has no type");
        });
        differences(&module, &mut rng, 2)
    };
    let found: String = operations().into_iter().map(check).collect();
    assert!(found.is_empty(), "{found}");
}

#[test]
fn random_flow_under_register_pressure() {
    for seed in 1..=60 {
        let mut rng = seeded(seed);
        let module = module_of(&mut rng, |generator| generator.random_flow());
        let found = differences(&module, &mut rng, 2);
        assert!(found.is_empty(), "seed {seed}: {found}");
    }
}

#[test]
fn a_wrong_lane_is_noticed() {
    let module = module_of(&mut seeded(0), |generator| generator.hold_at_once(Type::I32, 1));
    let mut memory = vec![0; MEMORY_BYTES];
    let expected = interpret::run(&module, 0, memory.clone());
    assert_eq!(expected.difference(module.entry(), &memory), None);
    for (offset, complaint) in [(100, "a stray store"), (3, "got and expected")] {
        memory[offset] = 1;
        assert!(expected.difference(module.entry(), &memory).unwrap().starts_with(complaint));
    }
}

#[test]
fn a_frame_of_many_pages() {
    let mut rng = seeded(100);
    let module =
        module_of(&mut rng, |generator| generator.hold_at_once(Type::I64.with_lanes(64), 24));
    for (name, code) in compile(&module) {
        assert!(code.stack_bytes > 10_000, "{name} claims {} bytes", code.stack_bytes);
    }
    assert_eq!(differences(&module, &mut rng, 1), "");
}

#[test]
fn spill_slots_are_shared_in_a_hurry() {
    let frames = |phases| {
        let phase = |it: &mut Generator| it.hold_at_once(Type::I64.with_lanes(64), 16);
        let module = module_of(&mut seeded(101), |it| (0..phases).for_each(|_| phase(it)));
        assert_eq!(differences(&module, &mut seeded(102), 1), "");
        let machine = Tier::Avx2.machine(Processor::NEWEST);
        emit(module, machine, true, (None, None)).unwrap().stack_bytes
    };
    let (one, five) = (frames(1), frames(5));
    assert!(five < one * 5 / 4, "{one} bytes for one, and {five} for five in turn");
}

#[test]
fn crossings_count_the_blocks_that_each_value_outlives() {
    let crossings_if_last_stored = |value: &str| {
        let text = format!(
            r#"function "f" -> void {{
            b0(v0: *global, v1: i32):
                v2 = load.i32 v0
                store.i32 v0, v1
                jump b1
            b1:
                v3 = add.i32 v2, 1
                store.i32 v0, v3
                jump b2
            b2:
                store.i32 v0, {value}
                return
            }}"#
        );
        let module: Module = text.parse().unwrap();
        crossings(&legalize(module.entry(), Tier::Avx2.machine(Processor::NEWEST)).unwrap())
    };
    // The pointer is needed two blocks on, and `v2` one block on.
    assert_eq!(crossings_if_last_stored("7"), 3);
    assert_eq!(crossings_if_last_stored("v2"), 4);
    assert_eq!(crossings_if_last_stored("v1"), 5);
}
