//! Makes each kind of claim falsely, and expects the audit to say so.

use gantry_abi::{Bounds, NdRange};
use gantry_backend::{Processor, Tier};
use gantry_ir::analysis::divergence::{Divergence, Shape};
use gantry_ir::analysis::facts::{Facts, Object};
use gantry_ir::{Module, Op, Query};

use super::files::link;
use crate::audit::samples::{audit_functions, scene};
use crate::audit::subject::Stage;
use crate::audit::{Audit, Recorder};
use crate::kernel::Kernel;
use crate::pipeline::{self, Audience};
use crate::plan::LaunchView;

fn fault_in(body: &str, facts: &Facts) -> String {
    let text =
        format!("function \"f\" -> void {{\n slot0 = \"\" size 8 align 4\nb0:\n{body}\nreturn\n}}");
    audit_functions(&text.parse::<Module>().unwrap(), facts).unwrap_err()
}

#[test]
fn a_value_outside_its_range() {
    let mut facts = Facts::default();
    facts.queries.insert(Query::NumGroups(0), 2..=5);
    assert!(fault_in("v0 = num_groups.i64[0]", &facts).contains("is 0x1, and not in"));
}

#[test]
fn an_address_from_arithmetic_that_wraps() {
    let body = "v0 = argument.*global[0]\n v1 = argument.i32[4]\n v2 = add.i32[nsw] v1, 2147483647
                v3 = sext.i64 v2\n v4 = ptradd.*global v0, v3\n store.i8 v4, 0";
    assert!(fault_in(body, &Facts::default()).contains("an address has wrapped"));
}

#[test]
fn a_store_beyond_its_object() {
    let body = "v0 = slot_addr.*private[slot0]\n store.i32x4 v0, 0";
    assert!(fault_in(body, &Facts::default()).contains("is outside"));
}

#[test]
fn exclusive_arguments_that_meet() {
    let mut facts = Facts::default();
    facts.objects.extend([0, 8].map(|at| (at, Object { is_exclusive: true, ..Object::default() })));
    let body = "v0 = argument.*global[0]\n v1 = argument.*global[8]
                v2 = ptradd.*global v0, 4294967296\n v3 = load.i32 v1\n store.i32 v2, v3";
    assert!(fault_in(body, &facts).contains("meet at 0x200000000"));
}

/// Audits a kernel in lanes, after `tamper` has had its way with the vectoriser's stage.
fn fault_in_lanes(statement: &str, tamper: impl Fn(&mut Stage)) -> String {
    let source =
        format!("kernel void k(global int *a) {{ int i = get_global_id(0); {statement} }}");
    let kernel = Kernel::new(&link(&source).unwrap(), 0).unwrap();
    let range = NdRange::new(1, [0; 3], [1024, 1, 1], [64, 1, 1]);
    let buffer = 1 << 32..(1 << 32) + (1 << 20);
    let (arguments, extents) = (&usize::to_le_bytes(buffer.start), &[buffer]);
    let launch = LaunchView { range: &range, arguments, extents };
    let mut assumed = kernel.specialize(Processor::NEWEST, Tier::Avx2, launch, []);
    assumed.schedule = "x1".parse().unwrap();

    let recorder = Recorder::default();
    let audience = Audience { recorder: Some(&recorder), ..Audience::default() };
    pipeline::compile(&kernel, kernel.module.clone(), &assumed, audience).unwrap();
    let mut audit = recorder.finish(kernel.info.clone(), kernel.facts(&assumed));
    let bounds = Bounds { start: [0; 3], end: [32, 1, 1] };
    let evaluate = |audit: &Audit| audit.evaluate(scene(launch), bounds, false);
    evaluate(&audit).unwrap();
    tamper(audit.stages.iter_mut().find(|stage| !stage.chunks.is_empty()).unwrap());
    evaluate(&audit).unwrap_err().to_string()
}

/// Analyses each body again, as if its items' ids had this shape.
fn with_ids(shape: Shape) -> impl Fn(&mut Stage) {
    move |stage| {
        for (chunk, _) in stage.chunks.values_mut() {
            let id = chunk.body.params()[0];
            chunk.divergence = Divergence::new(&chunk.body, |value| (value == id).then_some(shape));
        }
    }
}

#[test]
fn a_wrong_stride() {
    let fault = fault_in_lanes("a[i] = 1;", with_ids(Shape::strided(2)));
    assert!(fault.contains("and not Shape { stride: 2"), "{fault}");
}

#[test]
fn idle_lanes_that_write() {
    let fault = fault_in_lanes("if (a[i] & 1) a[i] = 0;", |stage| {
        for inst in stage.subjects[Module::ENTRY].function.values.values_mut() {
            if inst.op == Op::MaskedStore {
                inst.op = Op::Store(gantry_ir::Access::PLAIN);
                inst.args.pop();
            }
        }
    });
    assert!(fault.contains("but no item does"), "{fault}");
}

#[test]
fn a_waiting_loop_in_lanes() {
    let fault = fault_in_lanes("while (a[i] != 100) a[i]++;", |stage| {
        for (_, body) in stage.chunks.values_mut() {
            let adds = body.function.values.values_mut().filter(|it| it.ty == gantry_ir::Type::I32);
            for inst in adds.filter(|it| it.op == Op::Binary(gantry_ir::BinOp::Add)) {
                inst.op = Op::Binary(gantry_ir::BinOp::Or);
            }
        }
    });
    assert!(fault.contains("waits, but is in lanes"), "{fault}");
}
