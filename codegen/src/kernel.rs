//! One kernel as IR, ready to be compiled for any launch.

use std::ops::Range;
use std::sync::Arc;

use gantry_abi::monitor::{Checks, Inventory};
use gantry_abi::partition::Partition;
use gantry_abi::{ArgumentKind, KernelInfo, NdRange};
use gantry_backend::Tier;
use gantry_ir::analysis::waiting::synchronises;
use gantry_ir::edit::has_cycles;
use gantry_ir::symbols::Symbols;
use gantry_ir::{Module, Op, Query, Result};
use gantry_spirv::{Notes, Program};

use crate::traits::{Division, Grouping, Traits};
use crate::{check, opt, stepping};

/// The local size that suits a kernel which sees its groups, when the application has no opinion.
const USUAL_GROUP_SIZE: u64 = 256;

/// With more instructions than this, tuned code takes a tenth of a second or so to compile.
const LARGE: usize = 3_000;

pub struct Kernel {
    pub(crate) module: Module,
    pub(crate) info: KernelInfo,
    pub(crate) traits: Traits,
    inventory: Option<Arc<Inventory>>,
    symbols: Option<Box<Symbols>>,
    has_loops: bool,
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
        let division = Division {
            grouping: traits.grouping,
            is_large: functions().map(|f| f.insts().count()).sum::<usize>() > LARGE,
            may_wait: has_loops && functions().any(|f| f.insts().any(|v| synchronises(f, v))),
        };
        Self {
            traits,
            inventory,
            has_loops,
            division,
            scalars: integer_arguments(&module, &info),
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
        self.has_loops
    }

    /// Into how many independent parts a launch is divided.
    pub fn parts(&self, range: &NdRange) -> u64 {
        Partition::new(range, self.division.parts(range)).count()
    }

    /// A local size that divides `global`, for a launch on `threads` threads that names none.
    pub fn suggest_local_size(&self, global: [u64; 3], threads: usize) -> [u64; 3] {
        let items = global.iter().fold(1, |product: u64, &size| product.saturating_mul(size));
        let mut room = (items / (4 * threads as u64)).clamp(8, USUAL_GROUP_SIZE);
        global.map(|size| {
            // Whole registers of lanes count for more than a slightly larger size.
            let merit = |&divisor: &u64| divisor * (1 + u64::from(divisor.trailing_zeros().min(3)));
            let power = 1 << size.trailing_zeros().min(room.ilog2());
            let divisors = (1..=room.min(size)).filter(|&divisor| size % divisor == 0);
            let best = if power >= 32 { power } else { divisors.max_by_key(merit).unwrap_or(1) };
            // Groups that are rows run in the order of the global ids too.
            let wants_rows = self.division.may_wait && !self.traits.has_barriers;
            room = if wants_rows && size > 1 { 1 } else { room / best };
            best
        })
    }
}

/// Knowing a float saves next to nothing, while an integer may be a bound, a stride or a divisor.
fn integer_arguments(module: &Module, info: &KernelInfo) -> Vec<Range<u32>> {
    let insts = || module.entry().values.values();
    let is_read_as_integer =
        |offset| insts().any(|i| i.op == Op::Argument(offset) && i.ty.is_int());
    let has_images = insts().any(|inst| inst.op == Op::Query(Query::Arguments));
    let mut scalars = Vec::new();
    for argument in &info.arguments {
        let start = argument.offset;
        match argument.kind {
            ArgumentKind::Value if is_read_as_integer(start) => {
                scalars.push(start..start + argument.size)
            }
            // All of a descriptor but its address.
            ArgumentKind::Image { .. } if has_images => {
                scalars.push(start + 8..start + argument.size)
            }
            _ => {}
        }
    }
    scalars
}
