//! Reads the text form. Values and blocks keep the numbers that the text gives them.
//!
//! It checks only the grammar, and that each operand is defined in an earlier line. The rest is for
//! the verifier.

use std::str::FromStr;

use cranelift_entity::EntityRef;

use super::line::{Line, Result};
use super::{PLAIN_OPS, QUERIES, shown_operand, spell_query};
use crate::{
    Access, Args, AtomicOp, BinOp, Block, Cast, Cond, Edge, Function, Global, GlobalData, Home,
    Inlining, Inst, Lanes, Location, Module, Op, Scalar, Slot, SlotData, Space, Terminator, Type,
    UnOp, Unroll, Value, Variable, Wrap,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub line: usize,
    pub reason: String,
}

impl std::fmt::Display for ParseError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}: {}", self.line, self.reason)
    }
}

impl std::error::Error for ParseError {}

impl FromStr for Module {
    type Err = ParseError;

    fn from_str(text: &str) -> std::result::Result<Self, ParseError> {
        let mut module = Self::default();
        let mut open: Option<Body> = None;
        let mut number = 0;
        for (index, source) in text.lines().enumerate() {
            number = index + 1;
            let mut line = Line::new(source);
            let outcome = match &mut open {
                _ if line.is_over() => Ok(()),
                Some(_) if line.eat("}") => {
                    module.functions.extend(open.take().map(|body| body.function));
                    Ok(())
                }
                Some(body) => body.line(&mut line),
                None if line.eat("function") => {
                    let rest = text.lines().skip(number).take_while(|line| line.trim() != "}");
                    Body::new(&mut line, rest).map(|body| open = Some(body))
                }
                None => global(&mut line).map(|data| _ = module.globals.push(data)),
            };
            outcome
                .and_then(|()| line.finish())
                .map_err(|reason| ParseError { line: number, reason })?;
        }
        match open {
            Some(_) => Err(ParseError { line: number, reason: "expected `}`".into() }),
            None => Ok(module),
        }
    }
}

fn global(line: &mut Line<'_>) -> Result<GlobalData> {
    line.entity::<Global>("global")?;
    line.expect("=")?;
    let (name, space) = (line.string()?, line.named("a space", Space::from_name)?);
    let (size, align) = (line.field("size")?, line.field("align")?);
    let home = match line.word()? {
        "program" => Home::Program(line.number()?),
        "library" => Home::Library(line.number()?),
        "group" => Home::Group,
        other => return Err(format!("`{other}` is no home for a variable")),
    };
    let bytes = |digits: &str| {
        let pairs = (0..digits.len()).step_by(2).map(|at| digits.get(at..at + 2));
        pairs.map(|pair| u8::from_str_radix(pair?, 16).ok()).collect()
    };
    let contents = line.eat("bytes").then(|| line.named("hexadecimal bytes", bytes)).transpose()?;
    Ok(GlobalData { name, space, size, align, home, contents })
}

struct Body {
    function: Function,
    /// The block that lines are added to.
    block: Option<Block>,
}

impl Body {
    /// Reads the heading, and sets aside the numbers that `lines` use.
    fn new<'t>(heading: &mut Line<'_>, lines: impl Iterator<Item = &'t str>) -> Result<Self> {
        let name = heading.string()?;
        heading.expect("->")?;
        let mut function = Function::new(name, &[], heading.ty()?);
        if heading.eat("inline") {
            function.inlining = Inlining::Always;
        } else if heading.eat("noinline") {
            function.inlining = Inlining::Never;
        } else if heading.eat("cold") {
            function.inlining = Inlining::Cold;
        }
        heading.expect("{")?;
        for mut line in lines.map(Line::new) {
            while !line.is_over() {
                if let Ok(value) = line.clone().entity::<Value>("v") {
                    let missing = function.values.len()..=value.index();
                    function.values.extend(missing.map(|_| Inst::new(Op::Copy, Type::VOID, &[])));
                } else if let Ok(block) = line.clone().entity::<Block>("b") {
                    let missing = function.blocks.len()..=block.index();
                    function.blocks.extend(missing.map(|_| Default::default()));
                }
                line.word()?;
            }
        }
        Ok(Self { function, block: None })
    }

    fn line(&mut self, line: &mut Line<'_>) -> Result<()> {
        if let Ok(block) = line.entity("b") {
            return self.heading(line, block);
        }
        let Some(block) = self.block else { return self.declaration(line) };
        let terminator = if line.eat("jump") {
            Terminator::Jump(self.edge(line)?)
        } else if line.eat("branch") {
            let condition = self.operand(line, Type::BOOL)?;
            let mut edge = || line.expect(",").and_then(|()| self.edge(line));
            Terminator::Branch(condition, [edge()?, edge()?])
        } else if line.eat("return") {
            let result = self.function.result;
            Terminator::Return((!line.is_over()).then(|| self.operand(line, result)).transpose()?)
        } else if line.eat("unreachable") {
            Terminator::Unreachable
        } else {
            let value = self.inst(line)?;
            self.function.blocks[block].insts.push(value);
            return Ok(());
        };
        self.function.blocks[block].terminator = terminator;
        Ok(())
    }

    fn declaration(&mut self, line: &mut Line<'_>) -> Result<()> {
        if line.entity::<Variable>("var").is_ok() {
            line.expect("=")?;
            self.function.variables.push(line.ty()?);
        } else {
            line.entity::<Slot>("slot")?;
            line.expect("=")?;
            let (name, size, align) =
                (line.string()?.into(), line.field("size")?, line.field("align")?);
            self.function.slots.push(SlotData { name, size, align });
        }
        Ok(())
    }

    fn heading(&mut self, line: &mut Line<'_>, block: Block) -> Result<()> {
        if self.block.replace(block).is_none() {
            self.function.entry = block;
        }
        let params = line.parenthesized(|line| {
            let param: Value = line.entity("v")?;
            line.expect(":")?;
            self.function.values[param] = Inst::new(Op::Param, line.ty()?, &[]);
            Ok(param)
        })?;
        let data = &mut self.function.blocks[block];
        data.params = params;
        if line.eat("unroll") {
            data.unroll = Unroll::Always;
        } else if line.eat("nounroll") {
            data.unroll = Unroll::Never;
        }
        line.expect(":")
    }

    fn edge(&mut self, line: &mut Line<'_>) -> Result<Edge> {
        let block = line.entity("b")?;
        Ok(Edge::new(block, &line.parenthesized(|line| self.operand(line, Type::VOID))?))
    }

    fn inst(&mut self, line: &mut Line<'_>) -> Result<Value> {
        let result = line.entity::<Value>("v").ok();
        if result.is_some() {
            line.expect("=")?;
        }
        let word = line.word()?;
        let (mnemonic, shown) = word.split_once('.').unwrap_or((word, "void"));
        let shown = Line::new(shown).ty()?;
        let mut details = line.bracketed()?;
        let (op, wrap) = operation(mnemonic, &mut details)?;
        details.finish()?;
        let mut args = Args::new();
        while !line.is_over() && !line.sees("@") && (args.is_empty() || line.eat(",")) {
            args.push(self.operand(line, shown)?);
        }
        let mut location = Location::default();
        if line.eat("@") {
            location.file = line.number()?;
            (location.line, location.column) = (line.field(":")?, line.field(":")?);
        }
        let ty = match (op, shown_operand(op)) {
            (Op::Compare(_), _) => shown.with_scalar(Scalar::Bool),
            (_, Some(_)) => Type::VOID,
            (_, None) => shown,
        };
        let value = result.unwrap_or_else(|| self.function.values.push(Inst::new(op, ty, &[])));
        self.function.values[value] = Inst { op, ty, wrap, args, location };
        Ok(value)
    }

    fn operand(&mut self, line: &mut Line<'_>, implied: Type) -> Result<Value> {
        if let Ok(value) = line.entity("v") {
            let is_defined = !self.function.ty(value).is_void();
            return is_defined.then_some(value).ok_or(format!("{value} is not defined yet"));
        }
        let word = line.word()?;
        let ty = if line.eat(":") { line.ty()? } else { implied };
        let bits = match (word, word.strip_prefix("0x"), ty.scalar) {
            (.., Scalar::Void) => return Err(format!("`{word}` needs a type")),
            ("undef", ..) => return Ok(self.function.undef(ty)),
            (_, Some(digits), _) => u64::from_str_radix(digits, 16).ok(),
            (.., Scalar::Bool) => word.parse::<bool>().ok().map(u64::from),
            (.., Scalar::F32) => word.parse().ok().map(|it: f32| it.to_bits().into()),
            (.., Scalar::F64) => word.parse().ok().map(f64::to_bits),
            _ => word.parse().ok().map(i64::cast_unsigned),
        };
        Ok(self.function.constant(ty, bits.ok_or(format!("`{word}` is no {ty}"))?))
    }
}

/// Reads the details that `mnemonic` takes.
fn operation(mnemonic: &str, line: &mut Line<'_>) -> Result<(Op, Wrap)> {
    let wrap = Wrap { no_signed: line.eat("nsw"), no_unsigned: line.eat("nuw") };
    let mut access = || -> Result<Access> {
        let align = if line.eat("align") { line.number()? } else { 1 };
        Ok(Access { align, volatile: line.eat("volatile"), streams: line.eat("streams") })
    };
    let op = match mnemonic {
        "load" => Op::Load(access()?),
        "store" => Op::Store(access()?),
        "read" => Op::Read(line.entity("var")?),
        "write" => Op::Write(line.entity("var")?),
        "mark" => Op::Mark(line.number()?),
        "extract" => Op::Extract(line.number()?),
        "insert" => Op::Insert(line.number()?),
        "shuffle" => {
            let picks = std::iter::from_fn(|| line.number().ok()).take(Lanes::MAX);
            Op::Shuffle(Lanes::new(&picks.collect::<Vec<_>>()))
        }
        "slot_addr" => Op::SlotAddr(line.entity("slot")?),
        "global_addr" => Op::GlobalAddr(line.entity("global")?),
        "argument" => Op::Argument(line.number()?),
        "gather" => Op::Gather { scale: line.number()? },
        "scatter" => Op::Scatter { scale: line.number()? },
        "atomic" => Op::Atomic(line.named("an atomic operation", AtomicOp::from_name)?),
        "call" => Op::Call(line.entity("fn")?),
        _ => {
            let dim = line.number().ok();
            let mut queries = QUERIES.iter().map(|query| query(dim.unwrap_or(0)));
            (queries.find(|&query| spell_query(query) == (mnemonic, dim)).map(Op::Query))
                .or(PLAIN_OPS.iter().find(|row| row.1 == mnemonic).map(|row| row.0))
                .or(UnOp::from_name(mnemonic).map(Op::Unary))
                .or(BinOp::from_name(mnemonic).map(Op::Binary))
                .or(Cond::from_name(mnemonic).map(Op::Compare))
                .or(Cast::from_name(mnemonic).map(Op::Convert))
                .ok_or(format!("`{mnemonic}` is no operation"))?
        }
    };
    Ok((op, wrap))
}
