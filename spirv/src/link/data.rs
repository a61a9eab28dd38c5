//! The storage of program-scope variables, and their initial values.

use std::sync::Arc;

use gantry_abi::MAX_ALIGN;
use gantry_ir::{Error, GlobalData, Home, Result, Space};
use memmap2::MmapMut;

use super::{Library, Origin, Program, Symbol};
use crate::parse::{Constant, ConstantValue, Id, Module, Variable};

/// Every module's data starts on a page, which meets any alignment that it may ask for.
const MODULE_ALIGN: u64 = 4096;

/// The most parts that the initialisers of one module may have. They can share parts.
const MAX_NODES: u64 = 1 << 27;

/// The optimiser is shown the bytes of constant variables up to this size.
const MAX_VISIBLE_BYTES: u64 = 1 << 16;

type AddressOf<'a> = &'a dyn Fn(Id) -> Result<u64>;

/// Zeroed memory.
pub fn allocate(bytes: u64) -> Result<MmapMut> {
    MmapMut::map_anon(bytes as usize).map_err(|error| {
        Error::Resources(format!("no room for {bytes} bytes of program-scope variables: {error}"))
    })
}

/// `data` is the module's own, and zeroed.
pub fn write_variables(module: &Module, data: &mut [u8], address_of: AddressOf<'_>) -> Result<()> {
    let mut nodes = 0;
    for variable in &module.variables {
        let (Some(offset), Some(initializer)) = (variable.offset, variable.initializer) else {
            continue;
        };
        if variable.space == Space::Private {
            continue;
        }
        let constant = module.constant(initializer)?;
        nodes += constant.nodes();
        if nodes > MAX_NODES {
            return Err(Error::Resources("the program's initialisers are too large".into()));
        }
        write(
            module,
            constant,
            &mut data[offset as usize..][..variable.size as usize],
            address_of,
        )?;
    }
    Ok(())
}

fn write(module: &Module, constant: &Constant, to: &mut [u8], address_of: AddressOf) -> Result<()> {
    let ty = module.ty(constant.ty)?;
    let misfit = || invalid!("an initialiser does not fit its variable");
    let to = to.get_mut(..ty.size as usize).ok_or_else(misfit)?;
    let bits = match constant.value {
        ConstantValue::Undefined | ConstantValue::Zero => return Ok(()),
        ConstantValue::Bits(bits) => bits,
        ConstantValue::Limbs(ref limbs) => {
            let bytes = limbs.iter().flat_map(|limb| limb.to_le_bytes());
            to.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
            return Ok(());
        }
        ConstantValue::Address { variable, offset } => {
            address_of(variable)?.wrapping_add_signed(offset)
        }
        ConstantValue::Composite { ref parts, .. } => {
            return (0..).zip(&**parts).try_for_each(|(index, part)| {
                let offset = module.member(ty, index)?.offset as usize;
                write(module, part, to.get_mut(offset..).ok_or_else(misfit)?, address_of)
            });
        }
    };
    to.iter_mut().zip(bits.to_le_bytes()).for_each(|(place, byte)| *place = byte);
    Ok(())
}

/// All the bytes of a variable, if they never change, hold no address and are not too many.
fn contents(module: &Module, variable: &Variable) -> Option<Arc<[u8]>> {
    let constant = module.find_constant(variable.initializer?)?;
    if variable.space != Space::Constant
        || variable.size.max(constant.nodes() / 2) > MAX_VISIBLE_BYTES
    {
        return None;
    }
    let mut bytes = vec![0; variable.size as usize];
    write(module, constant, &mut bytes, &|_| Err(invalid!("it holds an address"))).ok()?;
    Some(bytes.into())
}

/// The memory that each work-item needs for the program-scope variables that are private.
#[derive(Default)]
pub struct PrivateBlock {
    pub bytes: u64,
    pub align: u32,
    /// Where each module's variables start.
    starts: Vec<u64>,
}

impl PrivateBlock {
    pub(super) fn new(modules: &[Module]) -> Self {
        let variables = modules.iter().flat_map(|module| &module.variables);
        let stored = variables.filter(|it| it.space == Space::Private && it.offset.is_some());
        let mut block =
            Self { align: stored.map(|it| it.align).max().unwrap_or(1), ..Self::default() };
        for module in modules {
            block.starts.push(block.bytes);
            block.bytes += module.private_bytes.next_multiple_of(block.align.into());
        }
        block
    }
}

/// The size and alignment to reserve for a local or private variable. Scratch memory is aligned to
/// no more than [`MAX_ALIGN`], so a variable that asks for more gets room to move up in.
pub(crate) fn scratch_room(size: u64, align: u32) -> (u64, u32) {
    let given = align.min(MAX_ALIGN as u32);
    (size.saturating_add((align - given).into()), given)
}

impl Program {
    pub(crate) fn private_block(&self) -> Option<&PrivateBlock> {
        Some(&self.private_block).filter(|block| block.bytes > 0)
    }

    /// Where `variable` lies in the private block, if it is there.
    pub(crate) fn private_offset(&self, origin: Origin, variable: &Variable) -> Option<u64> {
        let (Origin::Program(index), Space::Private) = (origin, variable.space) else {
            return None;
        };
        Some(self.private_block.starts[index] + variable.offset?)
    }

    /// Each variable in the private block, with its module and offset.
    pub(crate) fn private_variables(&self) -> impl Iterator<Item = (Origin, &Variable, u64)> {
        self.modules.iter().enumerate().flat_map(move |(index, module)| {
            let origin = Origin::Program(index);
            let place = move |it| Some((origin, it, self.private_offset(origin, it)?));
            module.variables.iter().filter_map(place)
        })
    }

    /// The size of the program-scope variables that are not constant.
    pub fn global_variable_bytes(&self) -> u64 {
        let variables = self.modules.iter().flat_map(|module| &module.variables);
        variables
            .filter(|it| it.space == Space::Global && it.offset.is_some())
            .map(|it| it.size)
            .sum()
    }

    pub(super) fn initialize_data(&mut self) -> Result<()> {
        let mut total = 0;
        for module in &self.modules {
            self.data_starts.push(total);
            total += module.data_bytes.next_multiple_of(MODULE_ALIGN);
        }
        if total == 0 {
            return Ok(());
        }
        let mut data = allocate(total)?;
        let base = data.as_ptr().expose_provenance() as u64;
        for (index, module) in self.modules.iter().enumerate() {
            let address_of = |id| {
                let symbol = self.resolve(Symbol { origin: Origin::Program(index), id })?;
                match self.home(symbol)? {
                    Home::Program(offset) => Ok(base + offset),
                    _ => Err(invalid!("{} has no constant address", module.describe(id))),
                }
            };
            write_variables(module, &mut data[self.data_starts[index] as usize..], &address_of)?;
        }
        self.data = Some(data.into());
        Ok(())
    }

    fn home(&self, symbol: Symbol) -> Result<Home> {
        let module = self.module(symbol.origin)?;
        let variable = module.variable(symbol.id)?;
        match (variable.offset.filter(|_| variable.space != Space::Private), symbol.origin) {
            (Some(at), Origin::Program(index)) => Ok(Home::Program(self.data_starts[index] + at)),
            (Some(at), Origin::Library(index)) => {
                Ok(Home::Library(Library::data_start(index) + at))
            }
            (None, _) if variable.space == Space::Local => Ok(Home::Group),
            (None, _) => Err(invalid!("{} has no storage", module.describe(symbol.id))),
        }
    }

    /// The variable that `symbol` defines, as the IR sees it.
    pub(crate) fn global(&self, symbol: Symbol) -> Result<GlobalData> {
        let module = self.module(symbol.origin)?;
        let variable = module.variable(symbol.id)?;
        let (size, align) = match variable.space {
            Space::Local => scratch_room(variable.size, variable.align),
            _ => (variable.size, variable.align),
        };
        Ok(GlobalData {
            name: module.name(symbol.id).unwrap_or_default(),
            space: variable.space,
            size,
            align,
            home: self.home(symbol)?,
            contents: contents(module, variable),
        })
    }
}
