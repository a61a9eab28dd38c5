//! `memset`, `memmove` and `memcmp`, which SPIR-V has no instructions for, as loops.

use spirv::Op;

use super::Emitter;
use crate::builder::Value;
use crate::types::Type;

impl Emitter<'_> {
    pub(super) fn fill(&mut self, start: Value, byte: Value, count: Value) {
        self.repeat(count, |this, index| {
            let target = this.byte_address(start, index);
            this.store_at(target, byte);
        });
    }

    pub(super) fn move_bytes(&mut self, to: Value, from: Value, count: Value) {
        let [a, b] = [to, from].map(|pointer| self.b.convert(pointer, Type::ULONG).id);
        let is_forward = self.b.op(Op::ULessThan, Type::BOOL, &[a, b]);
        let one = self.b.int(count.ty, 1);
        let last = self.b.op(Op::ISub, count.ty, &[count.id, one.id]);
        self.repeat(count, |this, step| {
            let backward = this.b.op(Op::ISub, count.ty, &[last.id, step.id]);
            let index = this.b.op(Op::Select, count.ty, &[is_forward.id, step.id, backward.id]);
            let (byte, target) = (this.byte_at(from, index), this.byte_address(to, index));
            this.store_at(target, byte);
        });
    }

    pub(super) fn compare_bytes(&mut self, left: Value, right: Value, count: Value) -> Value {
        let (result, zero) = (self.b.variable(Type::INT), self.b.null(Type::INT));
        self.store_at(result, zero);
        self.repeat(count, |this, index| {
            let bytes = [left, right].map(|start| {
                let byte = this.byte_at(start, index);
                this.b.convert(byte, Type::INT).id
            });
            let difference = this.b.op(Op::ISub, Type::INT, &bytes);
            let earlier = this.b.op(Op::Load, Type::INT, &[result.id]);
            let is_settled = this.b.convert(earlier, Type::BOOL);
            let first =
                this.b.op(Op::Select, Type::INT, &[is_settled.id, earlier.id, difference.id]);
            this.store_at(result, first);
        });
        self.b.op(Op::Load, Type::INT, &[result.id])
    }

    fn byte_address(&mut self, start: Value, index: Value) -> Value {
        self.b.op(Op::InBoundsPtrAccessChain, start.ty, &[start.id, index.id])
    }

    fn byte_at(&mut self, start: Value, index: Value) -> Value {
        let address = self.byte_address(start, index);
        self.b.op(Op::Load, Type::UCHAR, &[address.id])
    }

    /// A loop whose `body` runs for each index below `count`.
    fn repeat(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        let [test, start, done] = [(); 3].map(|()| self.b.label());
        let (counter, zero, one) =
            (self.b.variable(count.ty), self.b.null(count.ty), self.b.int(count.ty, 1));
        self.store_at(counter, zero);
        self.b.start(test);
        let index = self.b.op(Op::Load, count.ty, &[counter.id]);
        let has_more = self.b.op(Op::ULessThan, Type::BOOL, &[index.id, count.id]);
        self.b.branch(has_more.id, start, done);
        self.b.start(start);
        body(self, index);
        let next = self.b.op(Op::IAdd, count.ty, &[index.id, one.id]);
        self.store_at(counter, next);
        self.b.jump(test);
        self.b.start(done);
    }
}
