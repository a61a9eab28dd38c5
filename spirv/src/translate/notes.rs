//! Takes the [`Notes`] that checked mode needs. Outside it, all of this does nothing.

use gantry_ir::{FuncId, Result, Scalar, Type, Value, Variable};
use spirv::{MemorySemantics, Op};

use super::Translation;
use super::body::{Body, Expression};
use super::integer::Sign;
use crate::link::Origin;
use crate::parse::{Id, TypeKind};
use crate::{FunctionNotes, Note, Notes};

#[derive(Default)]
pub struct Notebook {
    kernel: Notes,
    /// Of the function that is being translated.
    function: FunctionNotes,
}

impl Translation<'_> {
    /// Ends the notes on a function.
    pub(super) fn file_notes(&mut self, id: FuncId, origin: Origin) {
        if let Some(Notebook { kernel, function }) = &mut self.notes {
            let is_library = !self.program.is_users(origin);
            kernel.functions[id] = FunctionNotes { is_library, ..std::mem::take(function) };
        }
    }

    pub(super) fn finish_notes(&mut self) -> Notes {
        let mut sources = vec![String::new(); self.output.files.len()];
        for (name, &file) in &self.files {
            let text = self.program.module(name.origin).ok().and_then(|it| it.source(name.id));
            sources[usize::from(file)] = text.unwrap_or_default();
        }
        let notes = self.notes.take().unwrap_or_default().kernel;
        Notes { sources, collectives: self.group_cells, ..notes }
    }
}

impl<'p> Body<'_, 'p> {
    pub fn note(&mut self, value: Value, note: Note) {
        if let Some(notes) = &mut self.translation.notes {
            notes.function.values.insert(value, note);
        }
    }

    pub fn note_variable(&mut self, variable: Variable, id: Id) {
        if let Some(notes) = &mut self.translation.notes {
            notes.function.variables.insert(variable, self.module.name(id).unwrap_or_default());
        }
    }

    /// Only this form of access chain promises to stay within the array that it starts from.
    pub fn note_element(&mut self, e: Expression<'p>, address: Value) -> Result<()> {
        let (Some(_), Op::InBoundsAccessChain, &[array, index]) =
            (&self.translation.notes, e.op, e.args.operands)
        else {
            return Ok(());
        };
        let array = self.operand(array)?;
        let ty = self.module.pointee(array.ty)?;
        let TypeKind::Array { length, .. } = ty.kind else { return Ok(()) };
        let (array, value) = (self.value_of(array)?, self.value(index)?);
        let is_regular = self.operand(index)?.ty.irregular_bits.is_none();
        let index = match self.b.function.signed(value).filter(|_| is_regular) {
            Some(known) if (0..length as i64).contains(&known) => return Ok(()),
            Some(known) => self.b.int(Type::I64, known),
            None => self.integer(index, Sign::Signed, Scalar::I64)?,
        };
        self.note(address, Note::Element { array, index, length, array_bytes: ty.size });
        Ok(())
    }

    /// Semantics that are not a constant may order anything.
    pub fn note_fences(&mut self, semantics: Id) {
        let Some(notes) = &mut self.translation.notes else { return };
        let bits = self.module.integer(semantics).unwrap_or(u64::MAX);
        let semantics = MemorySemantics::from_bits_retain(bits as u32);
        let fences = notes.kernel.fences.entry(self.b.location).or_default();
        fences.local |= semantics.contains(MemorySemantics::WORKGROUP_MEMORY);
        fences.global |= semantics
            .intersects(MemorySemantics::CROSS_WORKGROUP_MEMORY | MemorySemantics::IMAGE_MEMORY);
    }
}
