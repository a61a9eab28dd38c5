//! Emits requests to the monitor, and the branches around them.

use std::mem::offset_of;

use gantry_abi::Launch;
use gantry_abi::monitor::{Action, Inventory, LOCAL_ID_BITS, Monitor, Request, Site, Subject};
use gantry_ir::{BinOp, Builder, Cond, Function, Op, Query, Space, Type, Value};

pub struct Emitter<'a> {
    pub b: Builder<'a>,
    pub inventory: &'a mut Inventory,
    /// The number of the work-item.
    pub item: Value,
}

impl<'a> Emitter<'a> {
    /// Starts at the end of the entry block. Only the kernel can work out its `item`.
    pub fn new(
        function: &'a mut Function,
        inventory: &'a mut Inventory,
        item: Option<Value>,
    ) -> Self {
        let entry = function.entry;
        let mut b = Builder::new(function, entry);
        let item = item.unwrap_or_else(|| {
            let group = linear(&mut b, Query::GroupId, Query::NumGroups);
            let local = linear(&mut b, Query::LocalId, Query::LocalSize);
            let first = b.binary_imm(BinOp::Shl, group, LOCAL_ID_BITS.into());
            b.binary(BinOp::Add, first, local)
        });
        Self { b, inventory, item }
    }

    pub fn word(&mut self, bits: u64) -> Value {
        self.b.function.constant(Type::I64, bits)
    }

    /// A new site at the builder's location.
    pub fn site(&mut self, action: Action) -> u32 {
        self.inventory.sites.push(Site { location: self.b.location, action });
        self.inventory.sites.len() as u32 - 1
    }

    /// The operands are `i64`s and pointers.
    pub fn ask(
        &mut self,
        request: Request,
        site: u32,
        object: Option<Value>,
        operands: &[Value],
    ) -> Value {
        let mut subject = self.word(Subject::word_without_object(request, site));
        let zero = self.word(0);
        let b = &mut self.b;
        if let Some(object) = object {
            let high = b.binary_imm(BinOp::Shl, object, Subject::OBJECT_SHIFT.into());
            subject = b.binary(BinOp::Or, high, subject);
        }
        let launch = b.query(Query::Launch);
        let mut follow = |record, offset: usize| {
            let field = b.ptr_offset(record, offset as i64);
            b.load(Type::ptr(Space::Constant), field)
        };
        let monitor = follow(launch, offset_of!(Launch, monitor));
        let mut args = [
            follow(monitor, offset_of!(Monitor, serve)),
            monitor,
            subject,
            self.item,
            zero,
            zero,
            zero,
        ];
        args[4..][..operands.len()].copy_from_slice(operands);
        b.emit(Op::CallIndirect, Type::I64, &args)
    }

    /// Whether `a` has any of these bits. It is a constant if `a` is.
    pub fn has_bits(&mut self, a: Value, bits: u64) -> Value {
        if let Some(known) = self.b.function.bits(a) {
            return self.b.truth(known & bits != 0);
        }
        let masked = self.b.binary_imm(BinOp::And, a, bits as i64);
        self.b.compare_imm(Cond::Ne, masked, 0)
    }

    /// The sum of two `i64`s. It is a constant if they are.
    pub fn add(&mut self, a: Value, b: Value) -> Value {
        match [a, b].map(|term| self.b.function.bits(term)) {
            [Some(a), Some(b)] => self.word(a.wrapping_add(b)),
            [Some(0), _] => b,
            _ => self.b.binary(BinOp::Add, a, b),
        }
    }
}

fn linear(b: &mut Builder, id: fn(u8) -> Query, size: fn(u8) -> Query) -> Value {
    let outermost = b.query(id(2));
    [1, 0].into_iter().fold(outermost, |outer, dim| {
        let (size, inner) = (b.query(size(dim)), b.query(id(dim)));
        let start = b.binary(BinOp::Mul, outer, size);
        b.binary(BinOp::Add, start, inner)
    })
}
