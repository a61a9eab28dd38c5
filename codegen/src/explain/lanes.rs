//! Explains one region: how many lanes it has, and what each of its instructions becomes in them.

use std::collections::{BTreeMap, BTreeSet};

use gantry_ir::analysis::divergence::Trust;
use gantry_ir::{Builder, Cfg, Function, Op, SecondaryMap, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::sites::{Role, Site, moved};
use super::{AccessForm, Direction, Line, Recorder, Remark};
use crate::plan::{Across, Reason, RegionPlan, Request, Schedule};
use crate::vectorize::{Body, Setting};

/// What the vectoriser emits for one site.
#[derive(Clone, Copy, Default)]
struct Emitted {
    /// A gather or a scatter.
    scatters: bool,
    /// An access through one pointer.
    runs: bool,
    /// A loop over the lanes around its atomic operation.
    takes_turns: bool,
}

impl Recorder<'_> {
    pub(super) fn explain_region(&self, item: &Function, request: &Request, plan: &RegionPlan) {
        if let Some((body, lanes, _)) = plan.main_version() {
            let (function, divergence) = body.analysed();
            let is_each = |&value: &Value| {
                !divergence.shape(value).is_uniform() || !function.op(value).is_pure()
            };
            for site in function.insts().filter(is_each).filter_map(|v| self.sites.of(function, v))
            {
                self.note_lanes(site.line, plan.items());
            }
            self.explain_body(body, lanes, request.setting);
            if plan.fast.is_some() {
                self.explain_guards(item, request, body);
            }
            return;
        }

        if plan.reason == Reason::Cost {
            let schedule = Schedule { lanes: Some(Across::Items), ..request.schedule };
            if let Some((body, lanes, _)) =
                RegionPlan::new(item, &Request { schedule, ..*request }).main_version()
            {
                self.explain_body(body, lanes, request.setting);
            }
        }
        let acts = |&value: &Value| !item.op(value).is_pure();
        if let Some(first) = item.insts().filter(acts).find_map(|value| self.sites.of(item, value))
        {
            self.remark(first.line, Remark::OneAtATime(plan.reason));
        }
        self.explain_inner_loops(item);
    }

    /// An access with more lanes than the source gave it is in a loop that was widened.
    fn explain_inner_loops(&self, item: &Function) {
        let objects = self.objects_of(item);
        for value in item.insts() {
            let Some(site) = self.sites.of(item, value) else { continue };
            let lanes = item.ty(moved(item, value)).lanes / site.lanes.max(1);
            let widened =
                direction(item.op(value)).filter(|_| site.role == Role::Access && lanes > 1);
            self.note_lanes(site.line, if widened.is_some() { lanes.into() } else { 1 });
            let Some(direction) = widened else { continue };
            self.remark(site.line, Remark::LoopInLanes);
            if matches!(item.op(value), Op::Gather { .. } | Op::Scatter { .. }) {
                let (form, object) =
                    (AccessForm::Scattered { stride: None }, objects[item.args(value)[0]].clone());
                self.remark(site.line, Remark::Access { form, direction, object });
            }
        }
    }

    /// The branches of the region that differ from item to item, and that the fast version lacks.
    fn explain_guards(&self, item: &Function, request: &Request, fast: &Body) {
        let general = request.body(item.clone(), false, &[]);
        let lines = |body| {
            self.divergent_branches(body).map(|(site, _)| site.line).collect::<BTreeSet<_>>()
        };
        for &line in lines(&general).difference(&lines(fast)) {
            self.remark(line, Remark::Settled);
        }
    }

    /// Each with whether it leaves a loop. Those inside built-in functions are not the user's.
    fn divergent_branches(&self, body: &Body) -> impl Iterator<Item = (&Site, bool)> {
        let (function, divergence) = body.analysed();
        divergence.order.blocks.iter().filter_map(move |&block| {
            let Terminator::Branch(condition, edges) = &function.blocks[block].terminator else {
                return None;
            };
            let site = self.sites.of(function, *condition)?;
            let loops = &divergence.order.loops;
            let leaves = |id| edges.iter().any(|edge| !loops.contains(id, edge.block));
            let is_own = matches!(site.role, Role::Condition | Role::Other);
            (is_own && !divergence.shape(*condition).is_uniform())
                .then(|| (site, loops.innermost(block).is_some_and(leaves)))
        })
    }

    fn explain_body(&self, body: &Body, lanes: u8, setting: Setting) {
        let (function, divergence) = body.analysed();
        let (emitted, objects) = (emit(body, lanes, setting), self.objects_of(function));
        for value in function.insts() {
            let Some(site) = self.sites.of(function, value) else { continue };
            let (op, args) = (function.op(value), function.args(value));
            let emitted = emitted.get(&key(function, value)).copied().unwrap_or_default();
            let remark = match (op, &site.role) {
                (
                    Op::Load(_) | Op::Store(_),
                    Role::Access | Role::Library { is_for_images: true },
                ) => {
                    let (shape, bytes) =
                        (divergence.shape(args[0]), function.ty(moved(function, value)).bytes());
                    let stride = shape.has_first().then_some(shape.stride);
                    let form = match emitted {
                        _ if shape.is_flat() => AccessForm::Uniform,
                        _ if stride.map(i64::unsigned_abs) == Some(bytes.into())
                            && !emitted.scatters =>
                        {
                            AccessForm::Contiguous
                        }
                        Emitted { runs: true, scatters: true, .. }
                            if shape.trust != Trust::None =>
                        {
                            AccessForm::Tested
                        }
                        Emitted { scatters: true, .. } => AccessForm::Scattered { stride },
                        _ => AccessForm::Records,
                    };
                    // An image's size and address are no accesses of the user's.
                    if form == AccessForm::Uniform && site.role != Role::Access {
                        continue;
                    }
                    let direction = direction(op).expect("it is a load or a store");
                    Remark::Access { form, direction, object: objects[args[0]].clone() }
                }
                (Op::Atomic(_), Role::Atomic) if emitted.takes_turns => Remark::SerialAtomic,
                (Op::Atomic(_), Role::Atomic) if divergence.shape(args[0]).is_flat() => {
                    Remark::CombinedAtomic
                }
                (Op::Call(id), Role::Call(name)) if body.calls_together(id, setting) => {
                    Remark::VectorCall(name.clone())
                }
                (Op::Call(_), Role::Call(name)) => Remark::SerialCall(Some(name.clone())),
                (Op::CallIndirect, Role::Service) => Remark::SerialCall(None),
                (Op::Select, _) if !divergence.shape(args[0]).is_uniform() => {
                    let tested = self
                        .sites
                        .of(function, args[0])
                        .filter(|site| site.role == Role::Condition);
                    tested.iter().for_each(|tested| self.remark(tested.line, Remark::Blended));
                    continue;
                }
                _ => continue,
            };
            self.remark(site.line, remark);
        }
        // A rotated loop is also tested before it starts, which is no branch of the user's.
        let mut branches = BTreeMap::<Line, bool>::new();
        for (site, leaves) in self.divergent_branches(body) {
            *branches.entry(site.line).or_default() |= leaves;
        }
        for (line, leaves) in branches {
            self.remark(line, if leaves { Remark::DivergentLoop } else { Remark::DivergentBranch });
        }
    }

    /// For each pointer, the name of what it points into on the first way to it.
    fn objects_of(&self, function: &Function) -> SecondaryMap<Value, Option<String>> {
        let argument = |offset: u32| {
            let mut arguments = self.info.arguments.iter();
            arguments
                .find(|it| (it.offset..it.offset + it.size).contains(&offset))
                .map(|it| it.name.clone())
        };
        let mut names = SecondaryMap::<Value, Option<String>>::new();
        for &block in Cfg::new(function).order() {
            let data = &function.blocks[block];
            for &value in &data.insts {
                let name = match (function.op(value), function.args(value)) {
                    (Op::Argument(offset), _) => argument(offset),
                    (Op::GlobalAddr(global), _) => self.objects.borrow().get(global).cloned(),
                    (Op::PtrAdd | Op::Convert(_), &[base, ..]) => names[base].clone(),
                    (Op::Select, &[_, a, b]) if names[a] == names[b] => names[a].clone(),
                    _ => None,
                };
                names[value] = name.filter(|name| !name.is_empty() && function.ty(value).is_ptr());
            }
            for edge in data.terminator.edges() {
                for (&param, &arg) in function.blocks[edge.block].params.iter().zip(&edge.args) {
                    names[param] = names[param].take().or(names[arg].clone());
                }
            }
        }
        names
    }
}

fn direction(op: Op) -> Option<Direction> {
    match op {
        Op::Load(_) | Op::MaskedLoad | Op::Gather { .. } => Some(Direction::Load),
        Op::Store(_) | Op::MaskedStore | Op::Scatter { .. } => Some(Direction::Store),
        _ => None,
    }
}

/// The site, and which half of a copy it is.
fn key(function: &Function, value: Value) -> (u32, Option<Direction>) {
    (function.values[value].location.line, direction(function.op(value)))
}

/// Has the vectoriser emit `body` once more, into a function of its own, and sorts that by site.
fn emit(body: &Body, lanes: u8, setting: Setting) -> FxHashMap<(u32, Option<Direction>), Emitted> {
    let (source, _) = body.analysed();
    let types: Vec<Type> = source.params().iter().map(|&param| source.ty(param)).collect();
    let mut wide = Function::new("", &types, Type::VOID);
    let (entry, args) = (wide.entry, wide.params().to_vec());
    body.emit(&mut Builder::new(&mut wide, entry), setting, lanes, &[args], None);

    let mut emitted = FxHashMap::<_, Emitted>::default();
    for (block, data) in &wide.blocks {
        let repeats = wide.successors(block).any(|next| next == block);
        for &value in &data.insts {
            let site = emitted.entry(key(&wide, value)).or_default();
            match wide.op(value) {
                Op::Gather { .. } | Op::Scatter { .. } => site.scatters = true,
                Op::Atomic(_) => site.takes_turns |= repeats,
                op => site.runs |= direction(op).is_some(),
            }
        }
    }
    emitted
}
