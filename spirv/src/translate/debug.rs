//! Reads `OpenCL.DebugInfo.100` into [`Symbols`], and marks statements and declarations in the IR.
//!
//! Debug information cannot make a kernel fail: what is not understood is left out.

use gantry_ir::symbols::{
    BlockId, Mark, Member, Symbols, Type, TypeId, Variable, VariableId, mark,
};
use gantry_ir::{FuncId, Global, Location};
use gimli::constants::*;
use rustc_hash::FxHashMap;
use spirv::Op;

use super::Translation;
use super::body::Body;
use crate::link::{Origin, Symbol};
use crate::parse::{Id, Instruction, Module};

const SET: &str = "OpenCL.DebugInfo.100";

const TYPE_BASIC: u32 = 2;
const TYPE_POINTER: u32 = 3;
const TYPE_QUALIFIER: u32 = 4;
const TYPE_ARRAY: u32 = 5;
const TYPE_VECTOR: u32 = 6;
const TYPEDEF: u32 = 7;
const TYPE_ENUM: u32 = 9;
const TYPE_COMPOSITE: u32 = 10;
const TYPE_MEMBER: u32 = 11;
const GLOBAL_VARIABLE: u32 = 18;
const FUNCTION: u32 = 20;
const LEXICAL_BLOCK: u32 = 21;
const SCOPE: u32 = 23;
const LOCAL_VARIABLE: u32 = 26;
const DECLARE: u32 = 28;
const SOURCE: u32 = 35;

const UNION: u32 = 2;

/// By the set's number for each.
const ENCODINGS: [DwAte; 8] = [
    DW_ATE_unsigned,
    DW_ATE_address,
    DW_ATE_boolean,
    DW_ATE_float,
    DW_ATE_signed,
    DW_ATE_signed_char,
    DW_ATE_unsigned,
    DW_ATE_unsigned_char,
];

pub fn source_text<'m>(module: &'m Module, name: &str) -> Option<&'m str> {
    let mut entries = module.declarations().filter(|&inst| module.is_ignored(inst));
    entries.find_map(|inst| match *inst.operands {
        [_, _, _, SOURCE, file, text] if module.strings.get(&file)? == name => {
            module.strings.get(&text).map(String::as_str)
        }
        _ => None,
    })
}

/// The symbols so far, and what the ids of each module that has been met stand for.
#[derive(Default)]
pub(super) struct Debug {
    pub symbols: Symbols,
    modules: FxHashMap<Origin, Index>,
    /// That of the statements being translated.
    block: Option<BlockId>,
}

#[derive(Default)]
struct Index {
    set: Option<Id>,
    blocks: FxHashMap<Id, BlockId>,
    /// By the id of the description or, outside functions, of the `OpVariable`.
    variables: FxHashMap<Id, VariableId>,
    /// For each `OpFunction`, the string that names its file, and its line.
    headings: FxHashMap<Id, (Id, u32)>,
}

/// Reads all that one module declares outside its functions.
struct Reader<'a> {
    module: &'a Module,
    symbols: &'a mut Symbols,
    index: Index,
    /// Each instruction of the set: its number, then its operands.
    entries: FxHashMap<Id, &'a [u32]>,
    types: FxHashMap<Id, TypeId>,
}

impl<'a> Reader<'a> {
    fn read(module: &'a Module, symbols: &'a mut Symbols) -> Index {
        let (entries, types) = Default::default();
        let mut reader = Self { module, symbols, index: Index::default(), entries, types };
        let mut order = Vec::new();
        for inst in module.declarations() {
            match (inst.op, inst.operands) {
                (Op::ExtInstImport, &[id, ..])
                    if inst.string(1).is_ok_and(|name| name.0 == SET) =>
                {
                    reader.index.set = Some(id);
                }
                (Op::ExtInst, &[_, id, set, ref entry @ ..]) if Some(set) == reader.index.set => {
                    reader.entries.insert(id, entry);
                    order.push((id, entry));
                }
                _ => {}
            }
        }
        order.into_iter().for_each(|(id, entry)| reader.entry(id, entry));
        reader.index
    }

    fn entry(&mut self, id: Id, entry: &[u32]) {
        match *entry {
            [LEXICAL_BLOCK, _, _, _, parent, ..] => {
                let block = self.symbols.blocks.push(self.index.blocks.get(&parent).copied());
                self.index.blocks.insert(id, block);
            }
            [LOCAL_VARIABLE, name, ty, _, _, _, parent, _, ref number @ ..] => {
                self.variable(id, name, ty, parent, !number.is_empty());
            }
            [GLOBAL_VARIABLE, name, ty, _, _, _, parent, _, variable, ..] => {
                self.variable(variable, name, ty, parent, false);
            }
            [FUNCTION, _, _, source, line, _, _, _, _, _, function, ..] => {
                if let Some(&&[SOURCE, file, ..]) = self.entries.get(&source) {
                    self.index.headings.insert(function, (file, line));
                }
            }
            _ => {
                if let Some(ty) = self.define_type(entry) {
                    let id = self.ty(id);
                    self.symbols.types[id] = ty;
                }
            }
        }
    }

    fn variable(&mut self, id: Id, name: Id, ty: Id, parent: Id, is_parameter: bool) {
        let block = self.index.blocks.get(&parent).copied();
        let variable = Variable { name: self.text(name), ty: self.ty(ty), block, is_parameter };
        self.index.variables.insert(id, self.symbols.variables.push(variable));
    }

    fn define_type(&mut self, entry: &[u32]) -> Option<Type> {
        Some(match *entry {
            [TYPE_BASIC, name, bits, encoding, ..] => {
                let encoding = *ENCODINGS.get(encoding as usize)?;
                Type::Basic { name: self.text(name), bytes: self.bytes(bits)?, encoding }
            }
            [TYPE_POINTER, to, ..] => Type::Pointer(self.ty(to)),
            [TYPE_QUALIFIER, of, ..] => Type::Alias { name: String::new(), of: self.ty(of) },
            [TYPEDEF | TYPE_ENUM, name, of, ..] => {
                Type::Alias { name: self.text(name), of: self.ty(of) }
            }
            [TYPE_ARRAY, element, ref lengths @ ..] => {
                let lengths =
                    lengths.iter().map(|&length| self.module.integer(length).unwrap_or(0));
                let lengths = lengths.collect();
                Type::Array(self.ty(element), lengths)
            }
            [TYPE_VECTOR, element, lanes, ..] => Type::Vector(self.ty(element), lanes.into()),
            [TYPE_COMPOSITE, name, tag, _, _, _, _, _, bits, _, ref members @ ..] => Type::Record {
                name: self.text(name),
                bytes: self.bytes(bits)?,
                is_union: tag == UNION,
                members: members.iter().filter_map(|&member| self.member(member)).collect(),
            },
            _ => return None,
        })
    }

    fn member(&mut self, id: Id) -> Option<Member> {
        let &&[TYPE_MEMBER, name, ty, _, _, _, _, offset, ..] = self.entries.get(&id)? else {
            return None;
        };
        Some(Member { name: self.text(name), ty: self.ty(ty), offset: self.bytes(offset)? })
    }

    /// It is `void` until it has been defined.
    fn ty(&mut self, id: Id) -> TypeId {
        *self.types.entry(id).or_insert_with(|| self.symbols.types.push(Type::Void))
    }

    fn text(&self, id: Id) -> String {
        self.module.strings.get(&id).cloned().unwrap_or_default()
    }

    fn bytes(&self, bits: Id) -> Option<u64> {
        Some(self.module.integer(bits).ok()? / 8)
    }
}

impl Translation<'_> {
    /// `None` unless the kernel is for stepping and the module is the user's.
    fn debug_index(&mut self, origin: Origin) -> Option<&Index> {
        let (Debug { symbols, modules, .. }, Origin::Program(_)) = (self.debug.as_mut()?, origin)
        else {
            return None;
        };
        let module = self.program.module(origin).ok()?;
        Some(modules.entry(origin).or_insert_with(|| Reader::read(module, symbols)))
    }

    /// Tells whether a debugger will step through the function.
    pub(super) fn begin_stepping(&mut self, id: FuncId, symbol: Symbol) -> bool {
        let Some(index) = self.debug_index(symbol.origin) else { return false };
        let heading = index.headings.get(&symbol.id).copied().and_then(|(file, line)| {
            Some(Location { file: self.file(symbol.origin, file)?, line, column: 0 })
        });
        if let Some(debug) = &mut self.debug {
            (debug.symbols.headings[id], debug.block) = (heading.unwrap_or_default(), None);
        }
        true
    }

    pub(super) fn describe_global(&mut self, global: Global, symbol: Symbol) {
        let index = self.debug_index(symbol.origin);
        let variable = index.and_then(|index| index.variables.get(&symbol.id).copied());
        if let Some(debug) = &mut self.debug {
            debug.symbols.globals[global] = variable;
        }
    }
}

impl<'p> Body<'_, 'p> {
    /// An instruction of a set that has no effect on the program.
    pub fn debug_instruction(&mut self, inst: Instruction<'p>) {
        let Some(index) = self.translation.debug_index(self.origin) else { return };
        match *inst.operands {
            [_, _, set, SCOPE, scope, ..] if Some(set) == index.set => {
                let block = index.blocks.get(&scope).copied();
                self.translation.debug.iter_mut().for_each(|debug| debug.block = block);
                self.start_statement();
            }
            [_, _, set, DECLARE, variable, address, ..] if Some(set) == index.set => {
                let variable = index.variables.get(&variable).copied();
                let address =
                    self.value(address).ok().filter(|&address| self.b.ty(address).is_ptr());
                if let (Some(variable), Some(address), Some(debug)) =
                    (variable, address, &mut self.translation.debug)
                {
                    mark(&mut self.b, &mut debug.symbols, Mark::Declare(variable), &[address]);
                }
            }
            _ => {}
        }
    }

    /// A line and a scope may come in either order, and of two marks in a row the second counts.
    pub fn start_statement(&mut self) {
        let Some(Debug { symbols, block, .. }) = &mut self.translation.debug else { return };
        if self.b.location.line == 0 {
            return;
        }
        let function = &mut *self.b.function;
        let is_statement = |value: &mut gantry_ir::Value| {
            let inst = &function.values[*value];
            matches!(inst.op, gantry_ir::Op::Mark(_)) && inst.args.is_empty()
        };
        function.blocks[self.b.block].insts.pop_if(is_statement);
        mark(&mut self.b, symbols, Mark::Statement(*block), &[]);
    }
}
