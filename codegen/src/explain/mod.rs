//! Tells what a compile made of each line of a kernel.
//!
//! It runs the real pipeline on a copy of the kernel in which each instruction is a [site](sites)
//! of its own, and is a [`Witness`] to the work-item loops being built. What it says of the
//! [lanes] it reads off the code that the vectoriser emits.

mod lanes;
mod remark;
mod sites;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use gantry_abi::KernelInfo;
use gantry_ir::analysis::facts::Facts;
use gantry_ir::{
    Block, Cfg, Function, Global, GlobalData, Op, PrimaryMap, Query, Result, SecondaryMap, Value,
};

pub use self::remark::{AccessForm, Direction, Explanation, Line, Remark};
use self::sites::{Role, Sites};
use crate::kernel::Kernel;
use crate::opt;
use crate::pipeline::{self, Audience};
use crate::plan::{Axes, RegionPlan, Request, Specialization};
use crate::workgroup::Witness;

impl Kernel {
    /// What [`Self::compile`] does for `assumed`. It recurses, so it needs a large stack.
    pub fn explain(&self, assumed: &Specialization) -> Result<Explanation> {
        let mut module = self.module.clone();
        let recorder = Recorder {
            sites: Sites::number(&mut module),
            info: &self.info,
            objects: RefCell::default(),
            out: RefCell::new(Explanation {
                files: module.files.clone(),
                ..Explanation::default()
            }),
        };
        let audience = Audience { witness: Some(&recorder), ..Audience::default() };
        let code = pipeline::compile(self, module, assumed, audience)?;
        let mut explanation = recorder.out.into_inner();
        for line in recorder.sites.lines() {
            explanation.lines.entry(line).or_default();
        }
        let candidates = code.candidates.iter().map(|it| it.schedule).collect();
        Ok(Explanation { lanes: code.lanes(), schedule: code.schedule, candidates, ..explanation })
    }

    /// How many dimensions it asks its ids in.
    pub fn dimensions(&self) -> Result<u32> {
        let mut module = self.module.clone();
        opt::inline(&mut module, &Facts::default(), 0)?;
        opt::dce(module.entry_mut());
        let dimension = |value| match module.entry().op(value) {
            Op::Query(Query::GlobalId(dim) | Query::LocalId(dim) | Query::GroupId(dim)) => dim,
            _ => 0,
        };
        Ok(1 + u32::from(module.entry().insts().map(dimension).max().unwrap_or(0)))
    }
}

struct Recorder<'k> {
    sites: Sites,
    info: &'k KernelInfo,
    /// The names of the module's variables, and of private arrays.
    objects: RefCell<PrimaryMap<Global, String>>,
    out: RefCell<Explanation>,
}

impl Recorder<'_> {
    fn remark(&self, line: Line, remark: Remark) {
        self.out.borrow_mut().lines.entry(line).or_default().remarks.insert(remark);
    }

    fn note_lanes(&self, line: Line, lanes: u32) {
        let mut out = self.out.borrow_mut();
        let known = &mut out.lines.entry(line).or_default().lanes;
        *known = (*known).max(Some(lanes));
    }
}

impl Witness for Recorder<'_> {
    fn barriers(&self, kernel: &Function, kept: &dyn Fn(Block) -> Vec<Value>) {
        // A parameter is a variable's value where ways join. One of the assignments stands for it.
        let mut lines = SecondaryMap::<Value, Option<Line>>::new();
        let mut barriers = BTreeMap::new();
        for &block in Cfg::new(kernel).order() {
            let data = &kernel.blocks[block];
            for &value in &data.insts {
                let site = self.sites.of(kernel, value);
                lines[value] = site.map(|site| site.line);
                let is_written = site.filter(|site| site.role != Role::Other);
                if let (Op::Barrier, Some(site)) = (kernel.op(value), is_written) {
                    barriers.entry(site.line).or_insert(kernel.successors(block).next());
                }
            }
            for edge in data.terminator.edges() {
                for (&param, &arg) in kernel.blocks[edge.block].params.iter().zip(&edge.args) {
                    lines[param] = lines[arg].or(lines[param]);
                }
            }
        }
        for (line, cut) in barriers {
            let values = cut.map(kept).unwrap_or_default();
            let bytes = values.iter().map(|&value| kernel.ty(value).bytes()).sum();
            let from: BTreeSet<_> = values.iter().filter_map(|&value| lines[value]).collect();
            self.remark(line, Remark::Barrier { values: values.len(), bytes, from });
        }
    }

    fn layout(&self, objects: &PrimaryMap<Global, GlobalData>, axes: Axes) {
        self.objects.replace(objects.values().map(|object| object.name.clone()).collect());
        self.out.borrow_mut().along = match axes {
            Axes::Nested([along, ..]) => Some(along),
            Axes::Linear => None,
        };
    }

    fn region(&self, item: &Function, request: &Request, plan: &RegionPlan) {
        self.explain_region(item, request, plan);
        let mut out = self.out.borrow_mut();
        if plan.items() > out.lanes {
            (out.lanes, out.reason) = (plan.items(), Some(plan.reason));
        }
    }
}
