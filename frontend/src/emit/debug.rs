//! What `-g` adds: the functions, blocks, variables and types of the source, in the instructions of
//! `OpenCL.DebugInfo.100`.

use rustc_hash::FxHashMap;
use spirv::{Op, SourceLanguage};

use super::Emitter;
use super::place::Storage;
use crate::ast::{Function, Global, Local, Stmt};
use crate::builder::{Id, storage_class};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{RecordId, RecordKind, Scalar, Type};
use crate::with_stack;

#[derive(Clone, Copy)]
enum Entry {
    None = 0,
    CompilationUnit = 1,
    TypeBasic = 2,
    TypePointer = 3,
    TypeArray = 5,
    TypeVector = 6,
    TypeFunction = 8,
    TypeComposite = 10,
    TypeMember = 11,
    GlobalVariable = 18,
    Function = 20,
    LexicalBlock = 21,
    Scope = 23,
    LocalVariable = 26,
    Declare = 28,
    Expression = 31,
    Source = 35,
}

const NO_FLAGS: u32 = 0;

/// About the longest string that an instruction holds.
const MAX_TEXT_BYTES: usize = 255 << 10;

#[derive(Default)]
pub(super) struct Debug<'a> {
    unit: Option<Id>,
    /// By the file's name.
    sources: FxHashMap<&'a str, Id>,
    types: FxHashMap<Type, Id>,
    /// Records whose members have ids and no entries yet. A member may lead back to its record.
    open_records: Vec<(RecordId, Id, Vec<Id>)>,
    /// The function, or the innermost block that declares anything. `None` without `-g`.
    scope: Option<Id>,
}

impl<'a> Emitter<'a> {
    pub(super) fn describe_function(&mut self, function: &Function<'a>, id: Id) {
        if !self.input.options.debug {
            return;
        }
        let signature = self.b.types[function.signature].clone();
        let result = match signature.result {
            Type::Void => self.b.type_id(Type::Void),
            result => self.describe_type(result),
        };
        let mut operands = vec![NO_FLAGS, result];
        operands.extend(signature.params.iter().map(|&param| self.describe_type(param)));
        let (name, ty) =
            (self.spell(function.name), self.debug_entry(Entry::TypeFunction, &operands));
        let ([source, line, column], unit) = (self.place_of(function.span), self.debug_unit());
        let operands = [name, ty, source, line, column, unit, name, NO_FLAGS, line, id];
        self.debug.scope = Some(self.debug_entry(Entry::Function, &operands));
    }

    /// Has `emit` write the statements of a pair of braces.
    pub(super) fn in_block(&mut self, statements: &[Stmt<'a>], emit: impl FnOnce(&mut Self)) {
        let Some(outer) = self.debug.scope else { return emit(self) };
        let declared = statements.iter().find_map(|statement| match statement {
            Stmt::Declare(local, _) => Some(local.span),
            _ => None,
        });
        if let Some(span) = declared {
            let [source, line, column] = self.place_of(span);
            self.debug.scope =
                Some(self.debug_entry(Entry::LexicalBlock, &[source, line, column, outer]));
        }
        emit(self);
        self.debug.scope = Some(outer);
    }

    pub(super) fn begin_statement(&mut self, span: Span) {
        self.locate(span);
        if let Some(scope) = self.debug.scope {
            self.b.set_scope(Entry::Scope as u32, scope);
        }
    }

    /// `number` counts parameters from 1.
    pub(super) fn describe_local(&mut self, local: &Local<'_>, number: Option<u32>) {
        let Some(scope) = self.debug.scope.filter(|_| local.name != Symbol::EMPTY) else { return };
        let Some(Storage::Memory(address)) = self.frame.locals[local.index] else { return };
        let (name, ty) = (self.spell(local.name), self.describe_type(local.ty.get().ty));
        let [source, line, column] = self.place_of(local.span);
        let mut operands = vec![name, ty, source, line, column, scope, NO_FLAGS];
        operands.extend(number);
        let variable = self.debug_entry(Entry::LocalVariable, &operands);
        let expression = self.debug_entry(Entry::Expression, &[]);
        let set = self.b.debug_set();
        self.b.op(
            Op::ExtInst,
            Type::Void,
            &[set, Entry::Declare as u32, variable, address.id, expression],
        );
    }

    pub(super) fn describe_global(&mut self, global: &Global<'a>, variable: Id) {
        if self.input.options.debug && global.name != Symbol::EMPTY {
            let (name, ty) = (self.spell(global.name), self.describe_type(global.ty.ty));
            let ([source, line, column], unit) = (self.place_of(global.span), self.debug_unit());
            let operands = [name, ty, source, line, column, unit, name, variable, NO_FLAGS];
            self.debug_entry(Entry::GlobalVariable, &operands);
        }
    }

    /// Writes the members of the records that have been described.
    pub(super) fn describe_members(&mut self) {
        while let Some((record, parent, ids)) = self.debug.open_records.pop() {
            for (field, id) in self.b.types[record].fields.clone().into_iter().zip(ids) {
                let (name, ty) = (self.spell(field.name), self.describe_type(field.ty.ty));
                let [source, line, column] = self.place_of(field.span);
                let (offset, size) = (self.in_bits(field.offset), self.size_in_bits(field.ty.ty));
                let operands = [name, ty, source, line, column, parent, offset, size, NO_FLAGS];
                self.b.debug_entry(id, Entry::TypeMember as u32, &operands);
            }
        }
    }

    fn describe_type(&mut self, ty: Type) -> Id {
        if let Some(&id) = self.debug.types.get(&ty) {
            return id;
        }
        let id = with_stack(|| match ty {
            Type::Void | Type::Error | Type::Function(_) | Type::Block(_) => {
                self.debug_entry(Entry::None, &[])
            }
            Type::Scalar(scalar) | Type::Atomic(scalar) => self.basic_type(ty, encoding(scalar)),
            Type::Vector(element, 1) => self.describe_type(Type::Scalar(element)),
            Type::Vector(element, lanes) => {
                let element = self.describe_type(Type::Scalar(element));
                self.debug_entry(Entry::TypeVector, &[element, lanes.into()])
            }
            Type::Pointer(_) => {
                let to = self.b.types.pointee(ty).expect("it is a pointer");
                let (base, class) = (self.describe_type(to.ty), storage_class(to.space()));
                self.debug_entry(Entry::TypePointer, &[base, class as u32, NO_FLAGS])
            }
            Type::Array(array) => {
                let (element, length) = (self.b.types[array].element, self.b.types[array].length);
                let operands =
                    [self.describe_type(element), self.b.int(Type::ULONG, length.unwrap_or(0)).id];
                self.debug_entry(Entry::TypeArray, &operands)
            }
            Type::Record(record) => self.record_type(record),
            // What the runtime keeps for these is of no use to the user, but for telling them apart.
            _ => self.basic_type(ty, encoding(Scalar::UInt)),
        });
        self.debug.types.insert(ty, id);
        id
    }

    fn basic_type(&mut self, ty: Type, encoding: u32) -> Id {
        let name = self.b.types.name(ty);
        let operands = [self.b.debug_string(&name), self.size_in_bits(ty), encoding];
        self.debug_entry(Entry::TypeBasic, &operands)
    }

    fn record_type(&mut self, record: RecordId) -> Id {
        let data = &self.b.types[record];
        let tag = if data.kind == RecordKind::Union { 2 } else { 1 };
        // A debugger puts `struct` before the name itself.
        let name = data.name.rsplit(' ').next().unwrap_or_default().to_owned();
        let count = data.fields.len();
        let span = data.fields.first().map_or(Span::NONE, |first| first.span);
        let (name, size) = (self.b.debug_string(&name), self.size_in_bits(Type::Record(record)));
        let ([source, line, column], unit) = (self.place_of(span), self.debug_unit());
        let members: Vec<Id> = (0..count).map(|_| self.b.fresh_id()).collect();
        let head = [name, tag, source, line, column, unit, name, size, NO_FLAGS];
        let id = self.debug_entry(Entry::TypeComposite, &[&head[..], &members].concat());
        self.debug.open_records.push((record, id, members));
        id
    }

    fn debug_entry(&mut self, entry: Entry, operands: &[u32]) -> Id {
        let id = self.b.fresh_id();
        self.b.debug_entry(id, entry as u32, operands);
        id
    }

    fn debug_unit(&mut self) -> Id {
        const VERSION: u32 = 0x0001_0000;
        const DWARF_VERSION: u32 = 4;
        self.debug.unit.unwrap_or_else(|| {
            let [source, ..] = self.place_of(Span::NONE);
            let operands = [VERSION, DWARF_VERSION, source, SourceLanguage::OpenCL_C as u32];
            let unit = self.debug_entry(Entry::CompilationUnit, &operands);
            *self.debug.unit.insert(unit)
        })
    }

    /// The source, the line and the column.
    fn place_of(&mut self, span: Span) -> [u32; 3] {
        let position = self.input.sources.position(span);
        let file = position.map_or("", |position| position.file);
        let source = self.debug.sources.get(file).copied().unwrap_or_else(|| {
            let mut operands = vec![self.b.debug_string(file)];
            let text = self.input.sources.listing(span, MAX_TEXT_BYTES);
            operands.extend(text.map(|text| self.b.debug_string(&text)));
            self.debug_entry(Entry::Source, &operands)
        });
        self.debug.sources.insert(file, source);
        position.map_or([source, 0, 0], |position| [source, position.line, position.column])
    }

    fn spell(&mut self, name: Symbol) -> Id {
        self.b.debug_string(self.text(name))
    }

    fn size_in_bits(&mut self, ty: Type) -> Id {
        self.in_bits(self.b.types.size(ty))
    }

    fn in_bits(&mut self, bytes: u64) -> Id {
        self.b.int(Type::ULONG, 8 * bytes).id
    }
}

fn encoding(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::Bool => 2,
        Scalar::Char | Scalar::SChar => 5,
        Scalar::UChar => 7,
        _ if scalar.is_float() => 3,
        _ if scalar.is_signed() => 4,
        _ => 6,
    }
}
