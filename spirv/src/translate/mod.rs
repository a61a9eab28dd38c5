//! Turns a kernel, and the functions that it reaches, into IR.
//!
//! The translation is plain, and leaves the tidying to the optimiser. Phis and private scalars
//! become IR variables, other private variables become slots. An array or struct value is the
//! address of memory that nothing changes while the value lives. Halves compute as floats.
//!
//! Operands are checked only as far as building the IR needs. The verifier finds the rest.

mod arithmetic;
mod atomic;
mod body;
mod call;
mod composite;
mod convert;
mod debug;
mod dispatch;
mod enqueue;
mod extended;
mod flow;
mod group;
mod image;
mod integer;
mod intrinsic;
mod irregular;
mod memory;
mod notes;
mod pipe;
mod private;
mod service;
mod sub_group;
mod survey;
mod work_item;

use gantry_abi::KernelInfo;
use gantry_ir::symbols::Symbols;
use gantry_ir::{Error, FuncId, Function, Global, Inlining, Result, Space, Type, VerifyError};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::FunctionControl;

pub use self::debug::source_text;
use crate::link::{Origin, Symbol};
use crate::parse::{Id, TypeInfo};
use crate::{Notes, Program};

/// The most IR values in a kernel and its functions together.
const MAX_VALUES: usize = 1 << 24;

/// `entry` is the kernel's function. `notes` are filled in for checked mode, and `symbols` for a
/// debugger, in which case the code gets marks.
pub fn kernel(
    program: &Program,
    entry: Symbol,
    info: &KernelInfo,
    notes: Option<&mut Notes>,
    symbols: Option<&mut Symbols>,
) -> Result<gantry_ir::Module> {
    let mut translation = Translation::new(program, info);
    translation.notes = notes.is_some().then(Default::default);
    translation.debug = symbols.is_some().then(Default::default);
    translation.add_kernel(entry, info, Bodies::Kept)?;
    if let (Some(symbols), Some(debug)) = (symbols, translation.debug.take()) {
        *symbols = debug.symbols;
    }
    if let Some(notes) = notes {
        *notes = translation.finish_notes();
    }
    gantry_ir::verify(&translation.output).map_err(invalid_ir)?;
    Ok(translation.output)
}

/// Finds what would keep any of `kernels` from being translated. A function is read once however
/// many of them reach it or name it, and the library's are taken on trust.
pub fn check<'p>(
    program: &'p Program,
    kernels: impl Iterator<Item = (Symbol, &'p KernelInfo)>,
) -> Result<()> {
    let (mut translation, mut seen) = (None, FxHashSet::default());
    for (entry, info) in kernels.filter(|&(entry, _)| seen.insert(entry)) {
        let translation = translation.get_or_insert_with(|| Translation::new(program, info));
        translation.add_kernel(entry, info, Bodies::Checked)?;
    }
    Ok(())
}

/// What becomes of the functions that a kernel reaches.
#[derive(Clone, Copy, PartialEq)]
enum Bodies {
    Kept,
    /// Each is verified and dropped, so that many kernels take no more memory than one.
    Checked,
}

/// What the functions of one kernel share.
struct Translation<'p> {
    program: &'p Program,
    kernel: &'p KernelInfo,
    output: gantry_ir::Module,
    functions: FxHashMap<Symbol, FuncId>,
    globals: FxHashMap<Symbol, Global>,
    files: FxHashMap<Symbol, u16>,
    debug: Option<debug::Debug>,
    /// Functions that are declared and have no body yet.
    pending: Vec<(FuncId, Symbol)>,
    /// The local memory of work-group collectives.
    group_cells: Option<Global>,
    finished_values: usize,
    notes: Option<notes::Notebook>,
}

impl<'p> Translation<'p> {
    fn new(program: &'p Program, kernel: &'p KernelInfo) -> Self {
        Self {
            program,
            kernel,
            output: gantry_ir::Module::default(),
            functions: FxHashMap::default(),
            globals: FxHashMap::default(),
            files: FxHashMap::default(),
            debug: None,
            pending: Vec::new(),
            group_cells: None,
            finished_values: 0,
            notes: None,
        }
    }

    /// Defines a kernel and the functions that it reaches.
    fn add_kernel(&mut self, entry: Symbol, info: &'p KernelInfo, bodies: Bodies) -> Result<()> {
        (self.kernel, self.finished_values) = (info, 0);
        let id = self.output.functions.push(Function::new(&info.name, &[], Type::VOID));
        self.define(id, entry, true, bodies)?;
        while let Some((id, symbol)) = self.pending.pop() {
            if bodies == Bodies::Kept || matches!(symbol.origin, Origin::Program(_)) {
                self.define(id, symbol, false, bodies)?;
            }
        }
        Ok(())
    }

    fn define(
        &mut self,
        id: FuncId,
        symbol: Symbol,
        is_kernel: bool,
        bodies: Bodies,
    ) -> Result<()> {
        let mut function = self.output.functions[id].clone();
        let is_stepped = self.begin_stepping(id, symbol);
        body::translate(self, symbol, &mut function, is_kernel, is_stepped).map_err(|error| {
            match error {
                Error::Invalid(why) => invalid!("in '{}': {why}", function.name),
                other => other,
            }
        })?;
        self.finished_values += function.values.len();
        if bodies == Bodies::Checked {
            return gantry_ir::verify_in(&self.output, &function).map_err(invalid_ir);
        }
        self.output.functions[id] = function;
        self.file_notes(id, symbol.origin);
        Ok(())
    }

    /// Declares the function that `symbol` defines. An aggregate result comes back through a
    /// first parameter.
    fn function(&mut self, symbol: Symbol) -> Result<FuncId> {
        if let Some(&id) = self.functions.get(&symbol) {
            return Ok(id);
        }
        let module = self.program.module(symbol.origin)?;
        let source = module.function(symbol.id)?;
        let result = module.ty(source.result)?;
        let parameters = source.parameters.iter().map(|parameter| module.ty(parameter.ty));
        let parameters = result.is_aggregate().then_some(Ok(result)).into_iter().chain(parameters);
        let mut parameters = parameters.map(|ty| passed_as(ty?)).collect::<Result<Vec<_>>>()?;
        parameters.extend(self.takes_private_block(symbol).then_some(Type::ptr(Space::Private)));
        let name = module.name(symbol.id).unwrap_or_else(|| format!("function{}", symbol.id));
        let mut function = Function::new(name, &parameters, result.carrier.unwrap_or(Type::VOID));
        if source.control.contains(FunctionControl::DONT_INLINE) {
            // The library keeps only its rare paths out of line.
            let is_library = matches!(symbol.origin, Origin::Library(_));
            function.inlining = if is_library { Inlining::Cold } else { Inlining::Never };
        } else if source.control.contains(FunctionControl::INLINE) {
            function.inlining = Inlining::Always;
        }
        let id = self.output.functions.push(function);
        self.functions.insert(symbol, id);
        self.pending.push((id, symbol));
        Ok(id)
    }

    fn takes_private_block(&self, function: Symbol) -> bool {
        self.program.private_block().is_some() && self.program.is_users(function.origin)
    }

    /// The variable that `symbol` defines.
    fn global(&mut self, symbol: Symbol) -> Result<Global> {
        if let Some(&global) = self.globals.get(&symbol) {
            return Ok(global);
        }
        let global = self.output.globals.push(self.program.global(symbol)?);
        self.globals.insert(symbol, global);
        self.describe_global(global, symbol);
        Ok(global)
    }

    /// The index of the file whose name is this string. The library's code has no place in the
    /// user's source.
    fn file(&mut self, origin: Origin, id: Id) -> Option<u16> {
        let symbol = self.program.is_users(origin).then_some(Symbol { origin, id })?;
        if let Some(&file) = self.files.get(&symbol) {
            return Some(file);
        }
        let file = u16::try_from(self.output.files.len()).ok()?;
        self.output.files.push(self.program.module(origin).ok()?.strings.get(&id)?.clone());
        self.files.insert(symbol, file);
        Some(file)
    }
}

fn invalid_ir(why: VerifyError) -> Error {
    invalid!("invalid SPIR-V {why}")
}

fn passed_as(ty: &TypeInfo) -> Result<Type> {
    if ty.is_aggregate() { Ok(Type::ptr(Space::Private)) } else { ty.ir() }
}
