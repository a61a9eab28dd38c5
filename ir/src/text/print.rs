//! Writes the text form. It shows only reachable blocks, and copes with ill-typed code.

use std::fmt::{Display, Formatter, Result, from_fn};

use super::{PLAIN_OPS, shown_operand, spell_query};
use crate::{
    Block, Cfg, Edge, Function, GlobalData, Home, Inlining, Inst, Location, Module, Op, Scalar,
    SlotData, Terminator, Type, Unroll, Value, fold,
};

impl Display for Scalar {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Bool => f.write_str("bool"),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => write!(f, "i{}", self.bits()),
            Self::F32 | Self::F64 => write!(f, "f{}", self.bits()),
            Self::Ptr(space) => write!(f, "*{}", space.name()),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.lanes {
            1 => self.scalar.fmt(f),
            lanes => write!(f, "{}x{lanes}", self.scalar),
        }
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for (global, data) in &self.globals {
            let GlobalData { name, space, size, align, home, contents } = data;
            write!(f, "{global} = {name:?} {} size {size} align {align} ", space.name())?;
            match home {
                Home::Program(offset) => write!(f, "program {offset}")?,
                Home::Library(offset) => write!(f, "library {offset}")?,
                Home::Group => write!(f, "group")?,
            }
            if let Some(contents) = contents {
                write!(f, " bytes ")?;
                contents.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
            }
            writeln!(f)?;
        }
        self.functions.iter().try_for_each(|(id, function)| write!(f, "\n// {id}\n{function}"))
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let inlining = match self.inlining {
            Inlining::Unspecified => "",
            Inlining::Always => " inline",
            Inlining::Never => " noinline",
            Inlining::Cold => " cold",
        };
        writeln!(f, "function {:?} -> {}{inlining} {{", self.name, self.result)?;
        for (slot, SlotData { name, size, align }) in &self.slots {
            writeln!(f, "    {slot} = {name:?} size {size} align {align}")?;
        }
        for (variable, ty) in &self.variables {
            writeln!(f, "    {variable} = {ty}")?;
        }
        Cfg::new(self).order().iter().try_for_each(|&block| self.write_block(f, block))?;
        writeln!(f, "}}")
    }
}

impl Function {
    /// One instruction as a line of the text form.
    pub fn display_inst(&self, value: Value) -> impl Display {
        from_fn(move |f| {
            let inst = &self.values[value];
            if !inst.ty.is_void() {
                write!(f, "{value} = ")?;
            }
            let shown = shown_operand(inst.op).and_then(|index| inst.args.get(index));
            let shown = shown.map_or(inst.ty, |&arg| self.ty(arg));
            let (mnemonic, details) = spell(inst);
            f.write_str(mnemonic)?;
            if !shown.is_void() {
                write!(f, ".{shown}")?;
            }
            if !details.is_empty() {
                write!(f, "[{}]", details.join(" "))?;
            }
            if !inst.args.is_empty() {
                write!(f, " {}", self.operands(&inst.args, shown))?;
            }
            match inst.location {
                Location { line: 0, .. } => Ok(()),
                Location { file, line, column } => write!(f, " @{file}:{line}:{column}"),
            }
        })
    }

    fn write_block(&self, f: &mut Formatter<'_>, block: Block) -> Result {
        let data = &self.blocks[block];
        write!(f, "{block}")?;
        if !data.params.is_empty() {
            let param = |f: &mut Formatter<'_>, &it: &Value| write!(f, "{it}: {}", self.ty(it));
            write!(f, "({})", separated(&data.params, param))?;
        }
        match data.unroll {
            Unroll::Unspecified => writeln!(f, ":")?,
            Unroll::Always => writeln!(f, " unroll:")?,
            Unroll::Never => writeln!(f, " nounroll:")?,
        }
        data.insts.iter().try_for_each(|&value| writeln!(f, "    {}", self.display_inst(value)))?;
        match &data.terminator {
            Terminator::Jump(edge) => writeln!(f, "    jump {}", self.edge(edge)),
            Terminator::Branch(condition, [yes, no]) => {
                let condition = self.operand(*condition, Type::BOOL);
                writeln!(f, "    branch {condition}, {}, {}", self.edge(yes), self.edge(no))
            }
            Terminator::Return(Some(value)) => {
                writeln!(f, "    return {}", self.operand(*value, self.result))
            }
            Terminator::Return(None) => writeln!(f, "    return"),
            Terminator::Unreachable => writeln!(f, "    unreachable"),
        }
    }

    fn edge(&self, edge: &Edge) -> impl Display {
        from_fn(move |f| match edge.args.as_slice() {
            [] => write!(f, "{}", edge.block),
            args => write!(f, "{}({})", edge.block, self.operands(args, Type::VOID)),
        })
    }

    fn operands(&self, values: &[Value], implied: Type) -> impl Display {
        separated(values, move |f, &value| self.operand(value, implied).fmt(f))
    }

    /// A value's name, or a constant, with its type unless that is `implied`.
    fn operand(&self, value: Value, implied: Type) -> impl Display {
        from_fn(move |f| {
            let ty = self.ty(value);
            match self.op(value) {
                Op::Const(bits) => write_constant(f, ty, bits)?,
                Op::Undef => f.write_str("undef")?,
                _ => return write!(f, "{value}"),
            }
            if ty == implied { Ok(()) } else { write!(f, ":{ty}") }
        })
    }
}

fn separated<T>(items: &[T], write: impl Fn(&mut Formatter<'_>, &T) -> Result) -> impl Display {
    from_fn(move |f| {
        items.iter().enumerate().try_for_each(|(index, item)| {
            f.write_str(if index == 0 { "" } else { ", " })?;
            write(f, item)
        })
    })
}

fn write_constant(f: &mut Formatter<'_>, ty: Type, bits: u64) -> Result {
    match ty.scalar {
        Scalar::Bool => write!(f, "{}", bits != 0),
        _ if ty.is_float() && fold::float_value(ty, bits).is_nan() => write!(f, "{bits:#x}"),
        Scalar::F32 => write!(f, "{:?}", f32::from_bits(bits as u32)),
        Scalar::F64 => write!(f, "{:?}", f64::from_bits(bits)),
        _ => write!(f, "{}", ty.sign_extend(bits)),
    }
}

/// The mnemonic, and the words in brackets.
fn spell(inst: &Inst) -> (&'static str, Vec<String>) {
    let one = |detail: &dyn Display| vec![detail.to_string()];
    let flags =
        |flags: &[(bool, String)]| flags.iter().filter(|it| it.0).map(|it| it.1.clone()).collect();
    match inst.op {
        Op::Const(bits) => ("const", one(&bits)),
        Op::Undef => ("undef", vec![]),
        Op::Param => ("param", vec![]),
        Op::Read(variable) => ("read", one(&variable)),
        Op::Write(variable) => ("write", one(&variable)),
        Op::Unary(op) => (op.name(), vec![]),
        Op::Binary(op) => {
            let wrap = inst.wrap;
            (op.name(), flags(&[(wrap.no_signed, "nsw".into()), (wrap.no_unsigned, "nuw".into())]))
        }
        Op::Compare(cond) => (cond.name(), vec![]),
        Op::Convert(cast) => (cast.name(), vec![]),
        Op::Mark(number) => ("mark", one(&number)),
        Op::Extract(lane) => ("extract", one(&lane)),
        Op::Insert(lane) => ("insert", one(&lane)),
        Op::Shuffle(picks) => {
            ("shuffle", picks.0.iter().take(inst.ty.lanes.into()).map(u8::to_string).collect())
        }
        Op::SlotAddr(slot) => ("slot_addr", one(&slot)),
        Op::GlobalAddr(global) => ("global_addr", one(&global)),
        Op::Argument(offset) => ("argument", one(&offset)),
        Op::Query(query) => {
            let (name, dim) = spell_query(query);
            (name, dim.iter().map(u8::to_string).collect())
        }
        Op::Load(access) | Op::Store(access) => {
            let mnemonic = if inst.op == Op::Load(access) { "load" } else { "store" };
            let align = (access.align != 1, format!("align {}", access.align));
            let (volatile, streams) =
                ((access.volatile, "volatile".into()), (access.streams, "streams".into()));
            (mnemonic, flags(&[align, volatile, streams]))
        }
        Op::Gather { scale } => ("gather", one(&scale)),
        Op::Scatter { scale } => ("scatter", one(&scale)),
        Op::Atomic(op) => ("atomic", one(&op.name())),
        Op::Call(callee) => ("call", one(&callee)),
        op => {
            let row = PLAIN_OPS.iter().find(|(plain, _)| *plain == op);
            (row.expect("every other operation is in the table").1, vec![])
        }
    }
}
