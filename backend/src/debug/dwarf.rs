//! Encodes a [`CodeMap`] as one unit of DWARF 4: lines, functions, scopes, variables and frames.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use gantry_ir::Location;
use gantry_ir::symbols::{Heading, Scope, Symbols, TypeId};
use gimli::constants::*;
use gimli::write::{
    self, Address, AttributeValue, CallFrameInstruction, CommonInformationEntry, DwarfUnit,
    EndianVec, Expression, FileId, FrameDescriptionEntry, FrameTable, LineProgram, LineString,
    RangeList, Sections, Unit, UnitEntryId,
};
use gimli::{AArch64, Encoding, Format, LineEncoding, LittleEndian, X86_64};
use rustc_hash::FxHashSet;

use super::frames::to_dwarf;
use super::{CodeMap, FunctionMap, Row, types};

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

type Attribute = (DwAt, AttributeValue);

/// Gives each section with its name. The code is at `start`.
pub fn write(
    start: u64,
    map: &CodeMap,
    symbols: Option<&Symbols>,
) -> write::Result<Vec<(&'static str, Vec<u8>)>> {
    let mut dwarf = DwarfUnit::new(ENCODING);
    let unit = &mut dwarf.unit;
    // DWARF 4 ends its list of files with an empty name.
    let file_name = |name: &str| if name.is_empty() { "?" } else { name }.as_bytes().to_vec();
    let main = file_name(map.files.first().map_or("", String::as_str));
    let (here, file) = (LineString::String(b".".into()), LineString::String(main.clone()));
    let mut lines = LineProgram::new(ENCODING, LineEncoding::default(), here, None, file, None);
    let folder = lines.default_directory();
    let add_file =
        |name: &String| lines.add_file(LineString::String(file_name(name)), folder, None);
    let files: Vec<FileId> = map.files.iter().map(add_file).collect();
    unit.line_program = lines;

    let end = map.functions.last().map_or(0, |last| last.bytes.end);
    let described = [
        (DW_AT_name, AttributeValue::String(main)),
        (DW_AT_producer, AttributeValue::String(b"Gantry".into())),
        (DW_AT_language, AttributeValue::Language(DW_LANG_OpenCL)),
    ];
    for (attribute, value) in described.into_iter().chain(extent(start..start + end as u64)) {
        let root = unit.root();
        unit.get_mut(root).set(attribute, value);
    }

    let symbols = symbols.map(|symbols| (symbols, types::write(unit, &symbols.types)));
    let mut frames = FrameTable::default();
    let common = frames.add_cie(state_at_entry());
    for function in &map.functions {
        let start = start + function.bytes.start as u64;
        let mut frame =
            FrameDescriptionEntry::new(Address::Constant(start), function.bytes.len() as u32);
        for (offset, change) in to_dwarf(&function.layout.unwinding) {
            frame.add_instruction(offset, change);
        }
        frames.add_fde(common, frame);
        // A debugger steps over a function without lines, as are those of the built-in library.
        if !function.layout.rows.is_empty() {
            let scopes = &map.scopes[function.id];
            Writer { unit, files: &files, symbols: symbols.as_ref(), function, scopes, start }
                .write();
        }
    }

    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    dwarf.write(&mut sections)?;
    frames.write_debug_frame(&mut sections.debug_frame)?;
    let mut named = Vec::new();
    sections.for_each_mut(|id, section| {
        named.extend((!section.slice().is_empty()).then(|| (id.name(), section.take())));
        Ok::<_, write::Error>(())
    })?;
    Ok(named)
}

/// Where the caller's stack pointer and the return address are at a function's first instruction.
fn state_at_entry() -> CommonInformationEntry {
    if cfg!(target_arch = "x86_64") {
        let mut state = CommonInformationEntry::new(ENCODING, 1, -8, X86_64::RA);
        state.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, 8));
        state.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
        state
    } else {
        let mut state = CommonInformationEntry::new(ENCODING, 1, -8, AArch64::X30);
        state.add_instruction(CallFrameInstruction::Cfa(AArch64::SP, 0));
        state
    }
}

pub(super) fn add(
    unit: &mut Unit,
    parent: UnitEntryId,
    tag: DwTag,
    attributes: impl IntoIterator<Item = Attribute>,
) -> UnitEntryId {
    let id = unit.add(parent, tag);
    attributes.into_iter().for_each(|(attribute, value)| unit.get_mut(id).set(attribute, value));
    id
}

pub(super) fn name(text: &str) -> Option<Attribute> {
    (!text.is_empty()).then(|| (DW_AT_name, AttributeValue::String(text.into())))
}

fn extent(addresses: Range<u64>) -> [Attribute; 2] {
    [
        (DW_AT_low_pc, AttributeValue::Address(Address::Constant(addresses.start))),
        (DW_AT_high_pc, AttributeValue::Udata(addresses.end - addresses.start)),
    ]
}

/// Writes one function, which has at least one row.
struct Writer<'a> {
    unit: &'a mut Unit,
    files: &'a [FileId],
    symbols: Option<&'a (&'a Symbols, PrimaryMap<TypeId, UnitEntryId>)>,
    function: &'a FunctionMap,
    /// Empty unless the code is for stepping.
    scopes: &'a [Scope],
    start: u64,
}

/// A row, as far as it goes.
struct Sequence {
    addresses: Range<u64>,
    row: Row,
    /// Whether a debugger may stop at its start.
    is_statement: bool,
}

impl Writer<'_> {
    fn write(mut self) {
        let sequences = self.sequences();
        self.lines(&sequences);
        let entries = self.scope_entries(&sequences);
        self.set_copies_apart(&sequences, &entries);
    }

    fn scope_of(&self, row: Row) -> usize {
        if self.scopes.is_empty() { 0 } else { row.location.column.into() }
    }

    fn heading(&self) -> Location {
        let heading = self.scopes.first().and_then(|scope| scope.heading.as_ref());
        heading.map_or(self.function.layout.rows[0].location, |heading| heading.location)
    }

    /// The first is the prologue, with the work-item loops.
    fn sequences(&self) -> Vec<Sequence> {
        let prologue =
            Row { offset: 0, location: Location { column: 0, ..self.heading() }, statement: None };
        let rows = &self.function.layout.rows;
        let ends =
            rows.iter().map(|row| row.offset.into()).chain([self.function.bytes.len() as u64]);
        let mut line_before = None;
        let sequence = |(row, end): (Row, u64)| {
            let line = (row.location.file, row.location.line);
            let is_new_line = line_before.replace(line) != Some(line);
            let is_marked = row.statement.is_some() || row.offset == 0;
            Sequence {
                addresses: self.start + u64::from(row.offset)..self.start + end,
                row,
                is_statement: is_marked || self.scopes.is_empty() && is_new_line,
            }
        };
        let rows = [prologue].into_iter().chain(rows.iter().copied());
        rows.zip(ends).filter(|&(row, end)| end > row.offset.into()).map(sequence).collect()
    }

    fn lines(&mut self, sequences: &[Sequence]) {
        let lines = &mut self.unit.line_program;
        lines.begin_sequence(Some(Address::Constant(self.start)));
        for &Sequence { row: Row { offset, location, .. }, is_statement, .. } in sequences {
            let row = lines.row();
            (row.address_offset, row.is_statement) = (offset.into(), is_statement);
            (row.file, row.line) = (self.files[usize::from(location.file)], location.line.into());
            lines.generate_row();
        }
        lines.end_sequence(self.function.bytes.len() as u64);
    }

    fn place(&self, [file, line]: [DwAt; 2], location: Location) -> Vec<Attribute> {
        let index = self.files.get(usize::from(location.file)).copied();
        vec![
            (file, AttributeValue::FileIndex(index)),
            (line, AttributeValue::Udata(location.line.into())),
        ]
    }

    /// Gives the entry of each scope that has any code.
    fn scope_entries(&mut self, sequences: &[Sequence]) -> Vec<Option<UnitEntryId>> {
        let mut frame_base = Expression::new();
        frame_base.op(DW_OP_call_frame_cfa);
        let mut attributes = self.place([DW_AT_decl_file, DW_AT_decl_line], self.heading());
        attributes.extend(extent(self.start..self.start + self.function.bytes.len() as u64));
        attributes.extend(name(&self.function.name));
        attributes.push((DW_AT_frame_base, AttributeValue::Exprloc(frame_base)));
        let root = self.unit.root();
        let mut entries = vec![Some(add(self.unit, root, DW_TAG_subprogram, attributes))];

        for (scope, ranges) in self.scopes.iter().zip(self.ranges(sequences)).skip(1) {
            let parent = entries[scope.parent].filter(|_| !ranges.is_empty());
            entries.push(parent.map(|parent| self.inner_scope(parent, scope, ranges)));
        }
        for (scope, entry) in self.scopes.iter().zip(&entries) {
            entry.iter().for_each(|&entry| self.variables(entry, scope));
        }
        entries
    }

    /// The addresses of each scope, with those of the scopes in it.
    fn ranges(&self, sequences: &[Sequence]) -> Vec<Vec<Range<u64>>> {
        let mut ranges = vec![Vec::<Range<u64>>::new(); self.scopes.len()];
        for Sequence { addresses, row, .. } in sequences {
            let mut scope = self.scope_of(*row);
            while scope != 0 {
                let joined = ranges[scope].pop_if(|last| last.end == addresses.start);
                ranges[scope]
                    .push(joined.map_or(addresses.start, |last| last.start)..addresses.end);
                scope = self.scopes[scope].parent;
            }
        }
        ranges
    }

    fn inner_scope(
        &mut self,
        parent: UnitEntryId,
        scope: &Scope,
        ranges: Vec<Range<u64>>,
    ) -> UnitEntryId {
        let absolute =
            |range: Range<u64>| write::Range::OffsetPair { begin: range.start, end: range.end };
        let base = write::Range::BaseAddress { address: Address::Constant(0) };
        let list = RangeList([base].into_iter().chain(ranges.into_iter().map(absolute)).collect());
        let ranges = (DW_AT_ranges, AttributeValue::RangeListRef(self.unit.ranges.add(list)));
        let Some(heading) = &scope.heading else {
            return add(self.unit, parent, DW_TAG_lexical_block, [ranges]);
        };
        let mut attributes = self.place([DW_AT_call_file, DW_AT_call_line], scope.call);
        attributes.extend([
            ranges,
            (DW_AT_abstract_origin, AttributeValue::UnitRef(self.origin(heading))),
        ]);
        add(self.unit, parent, DW_TAG_inlined_subroutine, attributes)
    }

    /// The function that was inlined, by which a debugger finds its copies.
    fn origin(&mut self, heading: &Heading) -> UnitEntryId {
        let mut attributes = self.place([DW_AT_decl_file, DW_AT_decl_line], heading.location);
        attributes.push((DW_AT_inline, AttributeValue::Inline(DW_INL_inlined)));
        attributes.extend(name(&heading.name));
        let root = self.unit.root();
        add(self.unit, root, DW_TAG_subprogram, attributes)
    }

    fn variables(&mut self, entry: UnitEntryId, scope: &Scope) {
        let Some((symbols, types)) = self.symbols else { return };
        for &(variable, index) in &scope.variables {
            let variable = &symbols.variables[variable];
            let mut address = Expression::new();
            address.op_fbreg(self.function.layout.anchor);
            address.op_deref();
            address.op_plus_uconst(u64::from(index) * u64::from(ENCODING.address_size));
            address.op_deref();
            let attributes = [
                (DW_AT_type, AttributeValue::UnitRef(types[variable.ty])),
                (DW_AT_location, AttributeValue::Exprloc(address)),
            ];
            let tag = if variable.is_parameter { DW_TAG_formal_parameter } else { DW_TAG_variable };
            add(self.unit, entry, tag, attributes.into_iter().chain(name(&variable.name)));
        }
    }

    /// A statement may have been copied, into two regions or into versions with and without masks.
    /// gdb breaks at a line only once in each block, so each copy gets a block; and it drops a block
    /// that declares nothing, so each has a name that no program can spell.
    fn set_copies_apart(&mut self, sequences: &[Sequence], entries: &[Option<UnitEntryId>]) {
        let mut seen = FxHashSet::default();
        for &Sequence { ref addresses, row, is_statement } in sequences {
            let is_copy =
                is_statement && !seen.insert((row.location.file, row.location.line, row.statement));
            if let Some(parent) = entries[self.scope_of(row)].filter(|_| is_copy) {
                let block = add(self.unit, parent, DW_TAG_lexical_block, extent(addresses.clone()));
                add(self.unit, block, DW_TAG_typedef, name("<copy>"));
            }
        }
    }
}
