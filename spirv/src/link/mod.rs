//! Programs: lists of modules whose imports are resolved by name.
//!
//! Nothing is merged or renumbered. A [`Symbol`] names an id together with its module.

mod data;
mod describe;
mod library;
mod mangled;
mod reach;

use std::sync::Arc;

use data::PrivateBlock;
pub(crate) use data::scratch_room;
use gantry_abi::{GroupLimits, KernelInfo};
use gantry_ir::Result;
use gantry_ir::symbols::Symbols;
pub use library::Library;
use memmap2::MmapRaw;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::LinkageType;

use crate::Notes;
use crate::parse::{Id, Intrinsic, Linkage, Module};

#[derive(Clone, Copy)]
pub struct LinkSettings {
    pub library: &'static Library,
    /// Whether the processor has fused multiply-add. It changes results, so every tier agrees on it.
    pub has_fma: bool,
    /// Whether a separate multiply and add may be fused.
    pub fast_math: bool,
    pub group_limits: GroupLimits,
}

/// Which module, by its index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    Program(usize),
    Library(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub origin: Origin,
    pub id: Id,
}

/// Linked SPIR-V modules and the storage of their program-scope variables.
pub struct Program {
    pub(super) settings: LinkSettings,
    /// Those that were given come first, then those that define mangled names.
    modules: Vec<Module>,
    given_modules: usize,
    exports: FxHashMap<String, Symbol>,
    /// Where each module's variables start in `data`.
    data_starts: Vec<u64>,
    data: Option<MmapRaw>,
    private_block: PrivateBlock,
    /// Those that the host may launch come first, then the blocks that they enqueue.
    kernels: Vec<KernelInfo>,
    public_kernels: usize,
    /// The function of each of `kernels`.
    entries: Vec<Symbol>,
    /// The index in `kernels` of each block's function.
    blocks: FxHashMap<Symbol, usize>,
}

impl Program {
    /// Only what kernels reach must be defined. Function bodies are not yet read.
    pub fn link(modules: &[Arc<[u32]>], settings: LinkSettings) -> Result<Self> {
        let modules = modules.iter().cloned().map(Module::parse).collect::<Result<Vec<_>>>()?;
        let mut program = Self {
            settings,
            exports: exports(&modules)?,
            given_modules: modules.len(),
            modules,
            data_starts: Vec::new(),
            data: None,
            private_block: PrivateBlock::default(),
            kernels: Vec::new(),
            public_kernels: 0,
            entries: Vec::new(),
            blocks: FxHashMap::default(),
        };
        program.define_mangled_imports()?;
        program.private_block = PrivateBlock::new(&program.modules);
        program.describe_kernels()?;
        program.initialize_data()?;
        Ok(program)
    }

    /// The kernels that the host may launch.
    pub fn kernels(&self) -> &[KernelInfo] {
        &self.kernels[..self.public_kernels]
    }

    /// One of [`Self::kernels`] or, past them, a block that a kernel enqueues.
    pub fn kernel(&self, index: usize) -> Option<&KernelInfo> {
        self.kernels.get(index)
    }

    /// The program-scope variables, initialised. They live as long as the program.
    pub fn data(&self) -> *mut u8 {
        self.data.as_ref().map_or(std::ptr::null_mut(), MmapRaw::as_mut_ptr)
    }

    /// The library's tables. It is valid for a kernel once that has been translated.
    pub fn library_data(&self) -> *const u8 {
        self.settings.library.data()
    }

    /// Kernel `index` and all that it reaches. The kernel reads its own arguments.
    pub fn translate(&self, index: usize) -> Result<gantry_ir::Module> {
        self.translate_with(index, None, None)
    }

    /// The same, with what checked mode or a debugger needs besides.
    pub fn translate_with(
        &self,
        index: usize,
        notes: Option<&mut Notes>,
        symbols: Option<&mut Symbols>,
    ) -> Result<gantry_ir::Module> {
        let info = self.kernel(index).ok_or_else(|| invalid!("there is no kernel {index}"))?;
        super::translate::kernel(self, self.entries[index], info, notes, symbols)
    }

    /// The text of a source file, if a module that was built with `-g` has it.
    pub fn source_text(&self, name: &str) -> Option<&str> {
        self.modules.iter().find_map(|module| super::translate::source_text(module, name))
    }

    /// What the given module at `index` declares that it needs.
    pub fn capabilities(&self, index: usize) -> &[spirv::Capability] {
        &self.modules[index].capabilities
    }

    /// The strings of the modules' debugging sections.
    pub fn strings(&self) -> impl Iterator<Item = &str> {
        self.modules.iter().flat_map(|module| module.strings.values()).map(String::as_str)
    }

    /// Fails if a kernel cannot be translated. It takes time in proportion to the whole program.
    pub fn check_bodies(&self) -> Result<()> {
        super::translate::check(self, self.entries.iter().copied().zip(&self.kernels))
    }

    /// The index of the kernel that runs this block.
    pub(super) fn block_kernel(&self, function: Symbol) -> Option<usize> {
        self.blocks.get(&function).copied()
    }

    pub(super) fn module(&self, origin: Origin) -> Result<&Module> {
        match origin {
            Origin::Program(index) => Ok(&self.modules[index]),
            Origin::Library(index) => self.settings.library.module(index),
        }
    }

    /// The definition of a function or variable, which may be in another module.
    pub(super) fn resolve(&self, symbol: Symbol) -> Result<Symbol> {
        let module = self.module(symbol.origin)?;
        let linkage = match module.linkage.get(&symbol.id) {
            Some(linkage) if linkage.kind != LinkageType::Export => linkage,
            _ => return Ok(symbol),
        };
        if let (Origin::Program(_), Some(&export)) =
            (symbol.origin, self.exports.get(&linkage.name))
        {
            return Ok(export);
        }
        let export = self.settings.library.find(&linkage.name)?;
        export.ok_or_else(|| invalid!("'{}' is used but never defined", linkage.name))
    }

    /// What `symbol` stands for, if it is a function or variable that the reader provides.
    pub(super) fn intrinsic(&self, symbol: Symbol) -> Result<Option<Intrinsic>> {
        let module = self.module(symbol.origin)?;
        if let Some(built_in) = module.decorations(symbol.id).built_in {
            return Ok(Some(Intrinsic::BuiltIn(built_in)));
        }
        let is_missing = |linkage: &&Linkage| {
            linkage.kind == LinkageType::Import
                && !(self.is_users(symbol.origin) && self.exports.contains_key(&linkage.name))
        };
        let import = module.linkage.get(&symbol.id).filter(is_missing);
        Ok(import.and_then(|linkage| Intrinsic::named(&linkage.name)))
    }

    /// Whether the module is one that the program was given, and not built-in code.
    pub(super) fn is_users(&self, origin: Origin) -> bool {
        matches!(origin, Origin::Program(index) if index < self.given_modules)
    }
}

fn exports(modules: &[Module]) -> Result<FxHashMap<String, Symbol>> {
    let mut exports = FxHashMap::default();
    let mut unique = FxHashSet::default();
    for (index, module) in modules.iter().enumerate() {
        let origin = Origin::Program(index);
        for (&id, linkage) in &module.linkage {
            let (name, symbol) = (&linkage.name, Symbol { origin, id });
            match linkage.kind {
                LinkageType::Import => {}
                // Every module may have its own list, such as `llvm.global_ctors`.
                LinkageType::Export if name.starts_with("llvm.") => {}
                LinkageType::LinkOnceODR => _ = exports.entry(name.clone()).or_insert(symbol),
                LinkageType::Export if unique.insert(name) => {
                    exports.insert(name.clone(), symbol);
                }
                LinkageType::Export => return Err(invalid!("'{name}' is defined more than once")),
            }
        }
        // Another module may call a kernel.
        for entry in &module.entry_points {
            exports.entry(entry.name.clone()).or_insert(Symbol { origin, id: entry.function });
        }
    }
    Ok(exports)
}
