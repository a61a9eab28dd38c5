//! Reads what [`print`](super::print) writes, so that a test can start from the low-level IR.

use std::str::FromStr;

use gantry_ir::text::line::{Line, Result};
use gantry_ir::{AtomicOp, BinOp, Cast, Cond, EntityRef, Location, Type, UnOp};

use super::print::PLAIN_OPS;
use super::{Args, Block, BlockData, Function, Inst, Memory, Op, Terminator, Value, WORDS};

impl FromStr for Function {
    type Err = String;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser { function: Self::default() };
        // Named values keep their numbers, and the others come after them.
        let names = text.split(|c: char| !c.is_alphanumeric());
        let last = names.filter_map(|word| Line::new(word).entity::<Value>("v").ok()).max();
        for _ in 0..last.map_or(0, |last| last.index() + 1) {
            parser.floating(Op::Undef, Type::VOID);
        }
        for (number, line) in (1..).zip(text.lines()) {
            parser.line(&mut Line::new(line)).map_err(|why| format!("line {number}: {why}"))?;
        }
        let mut function = parser.function;
        function.uses = function.count_uses();
        Ok(function)
    }
}

struct Parser {
    function: Function,
}

impl Parser {
    fn line(&mut self, line: &mut Line) -> Result<()> {
        if line.is_over() {
            return Ok(());
        } else if line.eat("function") {
            line.expect("->")?;
            self.function.result = Some(line.ty()?).filter(|ty| !ty.is_void());
            self.function.staging_bytes = line.field("staging")?;
        } else if let Ok(block) = self.block(line) {
            self.function.layout.push(block);
            self.header(block, line)?;
        } else {
            let block = *self.function.layout.last().ok_or("expected a block")?;
            match line.entity("v") {
                Ok(value) => self.inst(block, value, line)?,
                Err(_) => self.function.blocks[block].terminator = self.terminator(line)?,
            }
        }
        line.finish()
    }

    fn block(&mut self, line: &mut Line) -> Result<Block> {
        let block: Block = line.entity("b")?;
        while !self.function.blocks.is_valid(block) {
            let (params, insts, terminator) = (Vec::new(), Vec::new(), Terminator::Return(None));
            self.function.blocks.push(BlockData {
                params,
                insts,
                terminator,
                depth: 0,
                cold: false,
            });
        }
        Ok(block)
    }

    fn header(&mut self, block: Block, line: &mut Line) -> Result<()> {
        let params = line.parenthesized(|line| {
            let param = line.entity("v")?;
            line.expect(":")?;
            self.function.values[param] = inst(Op::Param, line.ty()?, Args::new(), block);
            Ok(param)
        })?;
        let data = &mut self.function.blocks[block];
        (data.params, data.depth, data.cold) = (params, line.field("depth")?, line.eat("cold"));
        line.expect(":")
    }

    fn inst(&mut self, block: Block, value: Value, line: &mut Line) -> Result<()> {
        line.expect("=")?;
        let (mnemonic, ty) = line.named("an operation and its type", |it| it.split_once('.'))?;
        let mut details = line.bracketed()?;
        let (op, mut args) = (operation(mnemonic, &mut details)?, Args::new());
        details.finish()?;
        while !line.is_over() && (args.is_empty() || line.eat(",")) {
            args.push(self.operand(line)?);
        }
        self.function.values[value] = inst(op, Line::new(ty).ty()?, args, block);
        self.function.blocks[block].insts.push(value);
        Ok(())
    }

    fn terminator(&mut self, line: &mut Line) -> Result<Terminator> {
        Ok(match line.word()? {
            "jump" => Terminator::Jump(
                self.block(line)?,
                line.parenthesized(|it| self.operand(it))?.into(),
            ),
            "branch" => {
                let condition = self.operand(line)?;
                let mut target = || line.expect(",").and_then(|()| self.block(line));
                Terminator::Branch(condition, [target()?, target()?])
            }
            "return" => {
                Terminator::Return((!line.is_over()).then(|| self.operand(line)).transpose()?)
            }
            other => return Err(format!("unexpected `{other}`")),
        })
    }

    fn operand(&mut self, line: &mut Line) -> Result<Value> {
        if let Ok(value) = line.entity("v") {
            return Ok(value);
        }
        let op = if line.eat("table") {
            let words = line.parenthesized(|line| Ok(hexadecimal(line)? as u32))?;
            let words = words.try_into().map_err(|_| format!("a table has {WORDS} words"))?;
            Op::Table(self.function.tables.push(words))
        } else {
            let is_floating = |word| plain(word).filter(|op| op.is_floating());
            hexadecimal(line).map(Op::Const).or_else(|_| line.named("an operand", is_floating))?
        };
        line.expect(":")?;
        Ok(self.floating(op, line.ty()?))
    }

    fn floating(&mut self, op: Op, ty: Type) -> Value {
        let entry = self.function.layout.first().copied().unwrap_or(Block::new(0));
        self.function.values.push(inst(op, ty, Args::new(), entry))
    }
}

fn inst(op: Op, ty: Type, args: Args, block: Block) -> Inst {
    Inst { op, ty, args, block, epoch: 0, location: Location::default() }
}

fn hexadecimal(line: &mut Line) -> Result<u64> {
    line.named("a number like `0x1`", |word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok())
}

fn plain(mnemonic: &str) -> Option<Op> {
    PLAIN_OPS.iter().find(|row| row.1 == mnemonic).map(|row| row.0)
}

fn operation(mnemonic: &str, details: &mut Line) -> Result<Op> {
    let shift = |details: &mut Line| details.named("a shift", BinOp::from_name);
    let memory = |details: &mut Line| -> Result<Memory> {
        let (offset, bytes) = (details.number()?, details.field("bytes")?);
        Ok(Memory {
            offset,
            bytes,
            signed: details.eat("signed"),
            volatile: details.eat("volatile"),
            streams: details.eat("streams"),
        })
    };
    Ok(match mnemonic {
        "shift_by" => Op::ShiftBy(shift(details)?, details.number()?),
        "shift_all" => Op::ShiftAll(shift(details)?),
        "test" => Op::Test(details.named("a condition", Cond::from_name)?),
        "mask_from" => Op::MaskFrom(details.number()?),
        "extract" => Op::Extract(details.number()?),
        "insert" => Op::Insert(details.number()?),
        "shuffle" => {
            let mut picks = [0; WORDS];
            picks.iter_mut().try_for_each(|pick| details.number().map(|it| *pick = it))?;
            Op::Shuffle(picks)
        }
        "load" => Op::Load(memory(details)?),
        "store" => Op::Store(memory(details)?),
        "masked_load" => Op::MaskedLoad(details.number()?),
        "masked_store" => Op::MaskedStore(details.number()?),
        "gather" => Op::Gather { scale: details.number()?, indices: details.ty()? },
        "scatter" => Op::Scatter { scale: details.number()?, indices: details.ty()? },
        "atomic" => {
            Op::Atomic(details.named("an operation", AtomicOp::from_name)?, details.ty()?.scalar)
        }
        "call" => Op::Call(details.entity("fn")?),
        "mark" => Op::Mark(details.number()?),
        _ if let Some(cast) = Cast::from_name(mnemonic) => Op::Convert(cast, details.ty()?),
        _ => (plain(mnemonic).or(UnOp::from_name(mnemonic).map(Op::Unary)))
            .or(BinOp::from_name(mnemonic).map(Op::Binary))
            .or(Cond::from_name(mnemonic).map(Op::Compare))
            .ok_or(format!("there is no operation `{mnemonic}`"))?,
    })
}
