//! One kernel as IR, ready to be compiled for any launch.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use gantry_abi::monitor::{Checks, Inventory};
use gantry_abi::partition::Partition;
use gantry_abi::{ArgumentInfo, ArgumentKind, GroupLimits, KernelInfo, NdRange};
use gantry_backend::Tier;
use gantry_ir::analysis::facts::Facts;
use gantry_ir::analysis::waiting::synchronises;
use gantry_ir::edit::has_cycles;
use gantry_ir::symbols::Symbols;
use gantry_ir::{Cast, EntitySet, Module, Op, Query, Result};
use gantry_spirv::{Notes, Program};

use crate::traits::{Division, Grouping, Traits};
use crate::{check, opt, stepping};

/// The local size that suits a kernel which sees its groups, when the application has no opinion.
const USUAL_GROUP_SIZE: u64 = 256;

/// With more instructions than this, tuned code takes a tenth of a second or so to compile.
const LARGE: usize = 3_000;
/// With more than this, a second compile would cost more than knowing an argument could gain.
const HUGE: usize = 20_000;

/// The integers in a struct of up to this size are assumed like other arguments. They are looked
/// for with this many instructions inlined.
const MAX_STRUCT_BYTES: u32 = 1024;
const FIELD_INLINING: usize = 5_000;

pub struct Kernel {
    pub(crate) module: Module,
    pub(crate) info: KernelInfo,
    pub(crate) traits: Traits,
    inventory: Option<Arc<Inventory>>,
    symbols: Option<Box<Symbols>>,
    pub(crate) division: Division,
    /// The integer arguments, and the sizes of the images.
    pub(crate) scalars: Vec<Range<u32>>,
}

impl Kernel {
    /// Reads kernel `index` of `program`. It recurses, so it needs a large stack.
    pub fn new(program: &Program, index: usize) -> Result<Self> {
        Self::with_checks(program, index, Checks::default())
    }

    /// As [`Self::new`]. With any `checks`, its code needs a [monitor](gantry_abi::monitor).
    pub fn with_checks(program: &Program, index: usize, checks: Checks) -> Result<Self> {
        let mut notes = checks.any().then(Notes::default);
        let mut module = program.translate_with(index, notes.as_mut(), None)?;
        if notes.is_none() {
            split_sums(&mut module);
        }
        let info = program.kernel(index).expect("it was just translated");
        let inventory = notes.map(|notes| check::instrument(&mut module, notes, info, checks));
        Ok(Self::from_module(module, info.clone(), inventory.transpose()?.map(Arc::new)))
    }

    /// As [`Self::new`], for a debugger to step through.
    pub fn for_stepping(program: &Program, index: usize) -> Result<Self> {
        let mut symbols = Symbols::default();
        let mut module = program.translate_with(index, None, Some(&mut symbols))?;
        // The items of a sub-group run side by side, and a debugger can show only one.
        if Traits::of(&module).uses_sub_groups {
            return Self::new(program, index);
        }
        stepping::prepare(&mut module, &mut symbols);
        let info = program.kernel(index).expect("it was just translated").clone();
        let kernel = Self::from_module(module, info, None);
        Ok(Self { symbols: Some(symbols.into()), ..kernel })
    }

    fn from_module(
        mut module: Module,
        info: KernelInfo,
        inventory: Option<Arc<Inventory>>,
    ) -> Self {
        // Every compile would do this first, whatever the launch.
        for function in module.functions.values_mut() {
            opt::promote(function);
        }
        let mut traits = Traits::of(&module);
        if inventory.is_some() {
            traits.grouping = Grouping::Shared;
        }
        let functions = || module.functions.values();
        let has_loops = functions().any(has_cycles);
        let size: usize = functions().map(|f| f.insts().count()).sum();
        let division = Division {
            grouping: traits.grouping,
            is_large: size > LARGE,
            has_loops,
            may_wait: has_loops && functions().any(|f| f.insts().any(|v| synchronises(f, v))),
        };
        Self {
            traits,
            inventory,
            division,
            scalars: if size > HUGE { Vec::new() } else { integer_arguments(&module, &info) },
            symbols: None,
            module,
            info,
        }
    }

    /// What it checks, if anything. The parts of its launches are then their groups.
    pub fn inventory(&self) -> Option<&Arc<Inventory>> {
        self.inventory.as_ref()
    }

    /// Only if it is for stepping.
    pub fn symbols(&self) -> Option<&Symbols> {
        self.symbols.as_deref()
    }

    /// The tier that it must be compiled in, if there is no choice.
    pub fn only_tier(&self) -> Option<Tier> {
        self.symbols.is_some().then_some(Tier::Baseline)
    }

    /// Whether a work-item's cost has no bound that is known before it runs.
    pub fn has_loops(&self) -> bool {
        self.division.has_loops
    }

    /// Into how many independent parts a launch is divided.
    pub fn parts(&self, range: &NdRange) -> u64 {
        Partition::new(range, self.division.parts(range)).count()
    }

    /// A local size that divides `global`, for a launch on `threads` threads that names none.
    pub fn suggest_local_size(&self, global: [u64; 3], threads: usize) -> [u64; 3] {
        let GroupLimits { items: most, sides, .. } = self.info.group_limits;
        let items = global.iter().fold(1, |product: u64, &size| product.saturating_mul(size));
        let mut room = (items / (4 * threads as u64)).clamp(8, USUAL_GROUP_SIZE).min(most);
        std::array::from_fn(|dim| {
            let (size, side) = (global[dim], room.min(sides[dim]));
            // Whole registers of lanes count for more than a slightly larger size.
            let merit = |&divisor: &u64| divisor * (1 + u64::from(divisor.trailing_zeros().min(3)));
            let power = 1 << size.trailing_zeros().min(side.ilog2());
            let divisors = (1..=side.min(size)).filter(|&divisor| size % divisor == 0);
            let best = if power >= 32 { power } else { divisors.max_by_key(merit).unwrap_or(1) };
            // Groups that are rows run in the order of the global ids too.
            let wants_rows = self.division.may_wait && !self.traits.has_barriers;
            room = if wants_rows && size > 1 { 1 } else { room / best };
            best
        })
    }
}

/// Settles the order of sums, for every compile of the kernel.
fn split_sums(module: &mut Module) {
    let context = opt::Context { facts: &Facts::default(), globals: &module.globals };
    for function in module.functions.values_mut().filter(|it| it.may_reassociate && has_cycles(it))
    {
        let mut draft = function.clone();
        opt::promote(&mut draft);
        opt::tidy(&mut draft, context);
        if opt::loops::split_sums(&mut draft) {
            *function = draft;
        }
    }
}

/// The offset and size of each integer in the argument block that is read, and is no address.
fn integer_fields(module: &Module) -> BTreeSet<(u32, u32)> {
    let (mut module, facts) = (module.clone(), Facts::default());
    if opt::inline(&mut module, &facts, FIELD_INLINING).is_err() {
        return BTreeSet::new();
    }
    let context = opt::Context { facts: &facts, globals: &module.globals };
    let entry = &mut module.functions[Module::ENTRY];
    opt::promote_all(entry, context);
    opt::tidy(entry, context);
    let mut addresses = EntitySet::new();
    let casts = entry.insts().filter(|&it| entry.op(it) == Op::Convert(Cast::Bitcast));
    addresses.extend(casts.map(|it| entry.args(it)[0]));
    let field = |value| match (entry.op(value), entry.ty(value)) {
        (Op::Argument(offset), ty) if ty.is_int() && !addresses.contains(value) => {
            Some((offset, ty.bytes()))
        }
        _ => None,
    };
    entry.insts().filter_map(field).collect()
}

/// Knowing a float saves next to nothing, while an integer may be a bound, a stride or a divisor.
fn integer_arguments(module: &Module, info: &KernelInfo) -> Vec<Range<u32>> {
    let insts = || module.entry().values.values();
    let is_read_as_integer =
        |offset| insts().any(|i| i.op == Op::Argument(offset) && i.ty.is_int());
    let is_addressed = insts().any(|inst| inst.op == Op::Query(Query::Arguments));
    let mut scalars = Vec::new();
    // A struct is read through the block's address, by whichever function it is passed on to.
    let is_struct = |it: &ArgumentInfo| {
        it.kind == ArgumentKind::Value
            && it.size <= MAX_STRUCT_BYTES
            && !insts().any(|i| i.op == Op::Argument(it.offset))
    };
    let fields = match is_addressed && info.arguments.iter().any(is_struct) {
        true => integer_fields(module),
        false => BTreeSet::new(),
    };
    for argument in &info.arguments {
        let start = argument.offset;
        match argument.kind {
            ArgumentKind::Value if is_read_as_integer(start) => {
                scalars.push(start..start + argument.size)
            }
            ArgumentKind::Value if is_struct(argument) => {
                let own = fields.range((start, 0)..(start + argument.size, 0));
                scalars.extend(own.map(|&(offset, bytes)| offset..offset + bytes));
            }
            // All of a descriptor but its address.
            ArgumentKind::Image { .. } if is_addressed => {
                scalars.push(start + 8..start + argument.size)
            }
            _ => {}
        }
    }
    scalars
}
