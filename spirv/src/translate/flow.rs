//! Blocks, branches and phis.
//!
//! A block is translated only after some predecessor, and so after all that dominates it,
//! wherever the module lists it.

use gantry_ir::{
    BinOp, Block, Builder, Building, Cond, Error, Location, Result, Terminator, Type, Unroll, Value,
};
use spirv::{LoopControl, Op};

use super::MAX_VALUES;
use super::body::{Body, Expression, Form};
use super::memory::Storage;
use crate::parse::{Id, Instruction, TypeInfo};

/// A switch tests up to this many cases one after another.
const LINEAR_CASES: usize = 3;

impl<'t> Building<'t> for Body<'t, '_> {
    fn builder(&mut self) -> &mut Builder<'t> {
        &mut self.b
    }
}

impl<'p> Body<'_, 'p> {
    pub fn translate_blocks(&mut self, first: Id) -> Result<()> {
        let first = self.block(first);
        self.b.jump(first);
        while let Some(label) = self.pending.pop() {
            let position = self.survey.labels.get(&label);
            let position = *position.ok_or_else(|| invalid!("%{label} is not a label"))?;
            (self.b.block, self.b.location) = (self.blocks[&label], Location::default());
            let mut inst = self.module.instruction(position)?;
            loop {
                inst = self.module.instruction(inst.end)?;
                if self.step(label, inst).map_err(|error| inst.blame(error))? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Translates `inst`, and tells whether it ended the block.
    fn step(&mut self, label: Id, inst: Instruction<'p>) -> Result<bool> {
        self.reserve(0)?;
        match inst.op {
            Op::Branch | Op::BranchConditional | Op::Switch => {
                self.feed_phis(label)?;
                self.branch(inst)?;
            }
            Op::Return => self.b.terminate(Terminator::Return(None)),
            Op::ReturnValue => self.return_value(inst.word(0)?)?,
            Op::Unreachable => self.b.terminate(Terminator::Unreachable),
            Op::Label | Op::FunctionEnd => return Err(invalid!("the block before it has no end")),
            _ => return self.instruction(inst).map(|()| false),
        }
        Ok(true)
    }

    /// Fails if the kernel cannot take this many more values.
    pub fn reserve(&self, values: u64) -> Result<()> {
        let used = self.translation.finished_values + self.b.function.values.len();
        if used as u64 + values > MAX_VALUES as u64 {
            return Err(Error::Resources(format!("the kernel has over {MAX_VALUES} instructions")));
        }
        Ok(())
    }

    fn block(&mut self, label: Id) -> Block {
        *self.blocks.entry(label).or_insert_with(|| {
            self.pending.push(label);
            self.b.function.add_block()
        })
    }

    fn branch(&mut self, inst: Instruction<'p>) -> Result<()> {
        match inst.op {
            Op::Branch => {
                let target = self.block(inst.word(0)?);
                self.b.jump(target);
            }
            Op::BranchConditional => {
                let [condition, yes, no] = inst.words()?;
                let (condition, yes, no) =
                    (self.value(condition)?, self.block(yes), self.block(no));
                self.b.branch(condition, yes, no);
            }
            _ if let Some(bits) = self.operand(inst.word(0)?)?.ty.irregular_bits => {
                let [selector, default] = inst.words()?;
                let literal_words = bits.div_ceil(32) as usize;
                for case in inst.skip(2).operands.chunks_exact(literal_words + 1) {
                    let matches = self.equals_literal(selector, case)?;
                    let target = self.block(case[literal_words]);
                    self.leave_if(matches, target);
                }
                let default = self.block(default);
                self.b.jump(default);
            }
            _ => {
                let (selector, default) = (self.value(inst.word(0)?)?, self.block(inst.word(1)?));
                let ty = self.b.ty(selector);
                let literal_words = if ty == Type::I64 { 2 } else { 1 };
                let mut cases = Vec::new();
                for case in inst.skip(2).operands.chunks_exact(literal_words + 1) {
                    let literal = case[..literal_words].iter().rev();
                    let bits = literal.fold(0, |high, &word| high << 32 | u64::from(word));
                    cases.push((ty.sign_extend(bits), self.block(case[literal_words])));
                }
                cases.sort_unstable();
                self.search(selector, &cases, default);
            }
        }
        Ok(())
    }

    /// Ends the current block with a balanced tree of comparisons. The cases are sorted.
    fn search(&mut self, selector: Value, cases: &[(i64, Block)], default: Block) {
        if cases.len() > LINEAR_CASES {
            let (low, high) = cases.split_at(cases.len() / 2);
            let is_low = self.b.compare_imm(Cond::SLt, selector, high[0].0);
            let blocks = [(); 2].map(|()| self.b.function.add_block());
            self.b.branch(is_low, blocks[0], blocks[1]);
            for (block, cases) in blocks.into_iter().zip([low, high]) {
                self.b.block = block;
                self.search(selector, cases, default);
            }
            return;
        }
        for &(literal, target) in cases {
            let matches = self.b.compare_imm(Cond::Eq, selector, literal);
            self.leave_if(matches, target);
        }
        self.b.jump(default);
    }

    fn leave_if(&mut self, condition: Value, target: Block) {
        let next = self.b.function.add_block();
        self.b.branch(condition, target, next);
        self.b.block = next;
    }

    fn return_value(&mut self, id: Id) -> Result<()> {
        let result = match self.result_address {
            Some(address) => self.store(address, self.operand(id)?, None).map(|()| None)?,
            None => Some(self.value(id)?),
        };
        self.b.terminate(Terminator::Return(result));
        Ok(())
    }

    pub fn loop_control(&mut self, inst: Instruction<'p>) -> Result<()> {
        let control = LoopControl::from_bits_retain(inst.word(2)?);
        let unroll = &mut self.b.function.blocks[self.b.block].unroll;
        if control.contains(LoopControl::DONT_UNROLL) {
            *unroll = Unroll::Never;
        } else if control.intersects(LoopControl::UNROLL | LoopControl::PARTIAL_COUNT) {
            *unroll = Unroll::Always;
        }
        Ok(())
    }

    /// The variable or memory in which the predecessors of a phi leave its value.
    fn phi_place(&mut self, phi: Id, ty: &TypeInfo) -> Result<Storage> {
        if let Some(&place) = self.phis.get(&phi) {
            return Ok(place);
        }
        let place = match ty.carrier {
            Some(carrier) => Storage::Variable(self.b.variable(carrier)),
            None => Storage::Slot(self.slot("", ty.size, ty.align)?),
        };
        self.phis.insert(phi, place);
        Ok(place)
    }

    /// Feeds the phis of every successor. One that is not taken is fed again before it is reached.
    fn feed_phis(&mut self, label: Id) -> Result<()> {
        for incoming in self.survey.incoming.remove(&label).unwrap_or_default() {
            let place = self.phi_place(incoming.phi, self.module.ty(incoming.ty)?)?;
            self.write(place, self.operand(incoming.value)?, None)?;
        }
        Ok(())
    }

    pub fn phi(&mut self, e: Expression<'p>) -> Result<Form<'p>> {
        let place = self.phi_place(e.id, e.ty)?;
        self.read(place, e.ty, None)
    }

    /// Runs `body` for each index from 0 up to `count`, an `i64`.
    pub fn repeat(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        let [header, taken, after] = [(); 3].map(|()| self.b.function.add_block());
        let (counter, zero) = (self.b.variable(Type::I64), self.b.int(Type::I64, 0));
        self.b.write(counter, zero);
        self.b.jump(header);
        self.b.block = header;
        let index = self.b.read(counter);
        let goes_on = self.b.compare(Cond::ULt, index, count);
        self.b.branch(goes_on, taken, after);
        self.b.block = taken;
        body(self, index);
        let next = self.b.binary_imm(BinOp::Add, index, 1);
        self.b.write(counter, next);
        self.b.jump(header);
        self.b.block = after;
    }
}
