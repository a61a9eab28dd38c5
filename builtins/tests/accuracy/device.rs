//! Evaluates a case's expression on the driver, one row of operands to a work-item.

use std::sync::Arc;

use gantry_cl_headers::CL_COMMAND_NDRANGE_KERNEL;
use gantry_runtime::launch::{Argument, RangeRequest};
use gantry_runtime::program::BuildRequest;
use gantry_runtime::schedule::{Order, QueueSpec};
use gantry_runtime::{Context, Kernel, Platform, Program, Queue};

use crate::case::Case;
use crate::format::Format;

/// Operands and results travel as doubles, which hold every value of every format.
const SOURCE: &str = "
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define as_bits JOIN(as_, BITS)
#define at(i) (T)row[(i) % COUNT]

kernel void evaluate(global const double *operands, global double *results)
{
    global const double *row = operands + get_global_id(0) * COUNT;
    T x = at(0), y = at(1), z = at(2), part;
    int n = (int)row[1 % COUNT], count;
    JOIN(T, 2) p2 = {x, y};
    JOIN(T, 3) p3 = {x, y, z}, q3 = {at(3), at(4), at(5)};
    JOIN(T, 4) p4 = {x, y, z, at(3)}, q4 = {at(4), at(5), at(6), at(7)};
    results[get_global_id(0)] = EXPRESSION;
}";

pub struct Evaluator {
    queue: Arc<Queue>,
    kernel: Arc<Kernel>,
    operand_count: usize,
}

impl Evaluator {
    pub fn new(case: &Case, format: Format) -> Self {
        let device = Platform::get().device();
        let context = Context::new(std::slice::from_ref(device), Vec::new(), None);
        let queue = Queue::new(&context, device, QueueSpec::default()).unwrap();

        let operand_count = case.operands.count();
        let options = format!(
            "-DT={} -DBITS={} -DCOUNT={operand_count} '-DEXPRESSION={}'",
            format.name, format.bits_type, case.expression
        );
        let program = Program::from_source(&context, &[SOURCE.as_bytes()]).unwrap();
        let built = program.build(BuildRequest { devices: Vec::new(), options, listener: None });
        assert!(built.is_ok(), "{}: {}", case.expression, program.builds()[0].log());
        Self { queue, kernel: Kernel::new(&program, "evaluate").unwrap(), operand_count }
    }

    pub fn run(&self, rows: &[f64]) -> Vec<f64> {
        let mut results = vec![0.0; rows.len() / self.operand_count];
        for (index, pointer) in [rows.as_ptr(), results.as_mut_ptr()].into_iter().enumerate() {
            let address = Argument::Address(pointer.expose_provenance());
            self.kernel.set_argument(index, |_| Ok(address)).unwrap();
        }
        let global = [results.len() as u64, 1, 1];
        let range = RangeRequest { dimensions: 1, offset: [0; 3], global, local: None };
        let launch = self.kernel.launch(&self.queue, &range).unwrap().expect("some operands");
        let kind = CL_COMMAND_NDRANGE_KERNEL;
        let order = Order { kind, wait_list: &[], blocking: true, wants_event: false };
        self.queue.enqueue(&order, launch).unwrap();
        results
    }
}
