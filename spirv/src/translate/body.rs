//! The state of one function's translation, and the meaning of each id in it.

use gantry_abi::ArgumentKind;
use gantry_ir::{
    Block, Builder, Cast, Cond, Function, Op as Ir, Query, Result, Scalar, Space, Type, Value,
    Variable,
};
use rustc_hash::FxHashMap;
use spirv::Op;

use super::integer::Sign;
use super::memory::Storage;
use super::survey::{Survey, exposed_pointers};
use super::{Translation, convert};
use crate::link::{Origin, Symbol};
use crate::parse::{Constant, ConstantValue, Id, Instruction, Module, Parameter, TypeInfo};

pub struct Body<'t, 'p> {
    pub translation: &'t mut Translation<'p>,
    pub origin: Origin,
    pub module: &'p Module,
    pub b: Builder<'t>,
    pub survey: Survey,
    operands: FxHashMap<Id, Operand<'p>>,
    /// The blocks that a translated terminator leads to, by label.
    pub blocks: FxHashMap<Id, Block>,
    /// Those of them that are still empty.
    pub pending: Vec<Id>,
    /// Where each phi's predecessors leave its value.
    pub phis: FxHashMap<Id, Storage>,
    /// Where an aggregate result goes.
    pub result_address: Option<Value>,
    /// The work-item's own program-scope variables.
    pub private_block: Option<Value>,
}

#[derive(Clone, Copy)]
pub struct Operand<'p> {
    pub ty: &'p TypeInfo,
    pub form: Form<'p>,
}

/// How the IR holds what an id stands for.
#[derive(Clone, Copy)]
pub enum Form<'p> {
    Nothing,
    Value(Value),
    /// The address of an aggregate.
    Memory(Value),
    /// Written out wherever it is used.
    Constant(&'p Constant),
    /// A pointer that is only loaded from and stored to.
    Variable(Variable),
    SampledImage {
        image: Value,
        sampler: Value,
    },
}

/// An instruction that has a result.
#[derive(Clone, Copy)]
pub struct Expression<'p> {
    pub op: Op,
    pub id: Id,
    pub ty: &'p TypeInfo,
    /// Its operands after the type and the id.
    pub args: Instruction<'p>,
}

/// Gives `function`, which has only its parameters, the body that `symbol` has.
pub fn translate(
    translation: &mut Translation<'_>,
    symbol: Symbol,
    function: &mut Function,
    is_kernel: bool,
    is_stepped: bool,
) -> Result<()> {
    let module = translation.program.module(symbol.origin)?;
    let source = module.function(symbol.id)?;
    let start = source.body.ok_or_else(|| invalid!("the function has no body"))?;
    function.may_reassociate =
        translation.program.settings.fast_math && matches!(symbol.origin, Origin::Program(_));
    let entry = function.entry;
    let mut body = Body {
        translation,
        origin: symbol.origin,
        module,
        b: Builder::new(function, entry),
        survey: Survey::new(module, start)?,
        operands: FxHashMap::default(),
        blocks: FxHashMap::default(),
        pending: Vec::new(),
        phis: FxHashMap::default(),
        result_address: None,
        private_block: None,
    };
    if is_stepped {
        // A debugger needs an address for each variable.
        body.survey.unaddressed.clear();
    }
    if is_kernel {
        body.make_private_block()?;
        body.read_arguments(&source.parameters, start)?;
    } else {
        body.bind_parameters(symbol, &source.parameters)?;
    }
    body.translate_blocks(module.instruction(start)?.word(0)?)
}

impl<'p> Body<'_, 'p> {
    fn bind_parameters(&mut self, symbol: Symbol, parameters: &[Parameter]) -> Result<()> {
        let mut values = self.b.function.params().to_vec();
        self.private_block = values.pop_if(|_| self.translation.takes_private_block(symbol));
        self.result_address = (values.len() > parameters.len()).then(|| values.remove(0));
        for (parameter, value) in parameters.iter().zip(values) {
            let ty = self.module.ty(parameter.ty)?;
            let form = if ty.is_aggregate() { Form::Memory(value) } else { Form::Value(value) };
            self.define(parameter.id, ty, form)?;
        }
        Ok(())
    }

    /// A struct stays in the argument block unless the kernel may write to it.
    fn read_arguments(&mut self, parameters: &[Parameter], start: usize) -> Result<()> {
        let module = self.module;
        let is_by_value = |parameter: &Parameter| module.decorations(parameter.id).is_by_value;
        let exposed = match parameters.iter().any(is_by_value) {
            true => exposed_pointers(module, start)?,
            false => Default::default(),
        };
        for (parameter, argument) in parameters.iter().zip(&self.translation.kernel.arguments) {
            let (ty, offset) = (module.ty(parameter.ty)?, argument.offset);
            let is_image = matches!(argument.kind, ArgumentKind::Image { .. });
            let form = if ty.is_aggregate() {
                Form::Memory(self.argument_address(offset))
            } else if is_by_value(parameter) && exposed.contains(&parameter.id) {
                let original = self.argument_address(offset);
                Form::Value(self.private_copy(module, *parameter, original)?)
            } else if is_by_value(parameter) || is_image {
                Form::Value(self.argument_address(offset))
            } else if ty.is_irregular_scalar() {
                let address = self.argument_address(offset);
                Form::Value(self.load_irregular(ty, address, None)?)
            } else {
                let stored = self.b.emit(Ir::Argument(offset), stored_as(ty.ir()?), &[]);
                Form::Value(self.restore(ty.ir()?, stored))
            };
            self.define(parameter.id, ty, form)?;
        }
        Ok(())
    }

    fn argument_address(&mut self, offset: u32) -> Value {
        let block = self.b.query(Query::Arguments);
        self.b.ptr_offset(block, offset.into())
    }

    pub fn define(&mut self, id: Id, ty: &'p TypeInfo, form: Form<'p>) -> Result<()> {
        let fits = match form {
            Form::Value(value) => ty.carrier.is_some_and(|declared| {
                // A pointer into the argument block stays constant, whatever its type says.
                declared == self.b.ty(value) || (declared.is_ptr() && self.b.ty(value).is_ptr())
            }),
            Form::Memory(_) => ty.is_aggregate(),
            _ => true,
        };
        if !fits {
            return Err(invalid!("the result does not have the declared type"));
        }
        if self.operands.insert(id, Operand { ty, form }).is_some() {
            return Err(invalid!("%{id} is defined twice"));
        }
        Ok(())
    }

    pub fn operand(&self, id: Id) -> Result<Operand<'p>> {
        if let Some(&operand) = self.operands.get(&id) {
            return Ok(operand);
        }
        let constant = self.module.constant(id)?;
        Ok(Operand { ty: self.module.ty(constant.ty)?, form: Form::Constant(constant) })
    }

    /// A scalar, vector or pointer.
    pub fn value(&mut self, id: Id) -> Result<Value> {
        self.value_of(self.operand(id)?)
    }

    pub fn value_of(&mut self, operand: Operand<'p>) -> Result<Value> {
        match operand.form {
            Form::Value(value) => Ok(value),
            Form::Constant(constant) => self.constant(constant),
            _ => Err(invalid!("a scalar, vector or pointer is needed")),
        }
    }

    /// The first `N` operands.
    pub fn values<const N: usize>(&mut self, args: Instruction<'_>) -> Result<[Value; N]> {
        each(args.words()?, |id| self.value(id))
    }

    /// A float, widened if it is a half.
    pub fn float(&mut self, id: Id) -> Result<Value> {
        let operand = self.operand(id)?;
        if !operand.ty.is_float() {
            return Err(invalid!("%{id} is not a float"));
        }
        let value = self.value_of(operand)?;
        Ok(convert::widen_half(&mut self.b, value))
    }

    pub fn floats<const N: usize>(&mut self, args: Instruction<'_>) -> Result<[Value; N]> {
        each(args.words()?, |id| self.float(id))
    }

    /// What was computed from [`Self::float`]s, as a `ty`.
    pub fn narrow(&mut self, ty: &TypeInfo, value: Value) -> Value {
        if ty.is_half() { self.b.convert(Cast::FloatToHalf, Scalar::I16, value) } else { value }
    }

    /// An integer of any width, extended or truncated to `scalar`.
    pub fn integer(&mut self, id: Id, sign: Sign, scalar: Scalar) -> Result<Value> {
        let value = match self.operand(id)?.ty.irregular_bits {
            Some(_) => self.low_limb(id, sign)?,
            None => self.value(id)?,
        };
        Ok(self.b.resize(sign.extension(), scalar, value))
    }

    pub fn unsigned(&mut self, id: Id, scalar: Scalar) -> Result<Value> {
        self.integer(id, Sign::Unsigned, scalar)
    }

    pub fn constant(&mut self, constant: &Constant) -> Result<Value> {
        let ty = self.module.ty(constant.ty)?.ir()?;
        Ok(match constant.value {
            ConstantValue::Undefined => self.b.function.undef(ty),
            ConstantValue::Zero => self.b.function.constant(ty, 0),
            ConstantValue::Bits(bits) => self.b.function.constant(ty, bits),
            ConstantValue::Limbs(ref limbs) => {
                let limbs = limbs.iter().map(|&limb| self.b.function.constant(ty.lane(), limb));
                let limbs: Vec<Value> = limbs.collect();
                self.b.build(&limbs)
            }
            ConstantValue::Address { variable, offset } => {
                let base = self.variable_address(variable)?;
                let address = self.b.ptr_offset(base, offset);
                self.b.bitcast(ty.scalar, address)
            }
            ConstantValue::Composite { ref parts, .. } => {
                let lanes = parts.iter().map(|part| self.constant(part));
                let lanes = lanes.collect::<Result<Vec<_>>>()?;
                match lanes[..] {
                    [first, ref rest @ ..] if rest.iter().all(|&lane| lane == first) => {
                        self.b.splat(ty.lanes, first)
                    }
                    _ => self.b.build(&lanes),
                }
            }
        })
    }

    fn variable_address(&mut self, id: Id) -> Result<Value> {
        if let Some(built_in) = self.module.decorations(id).built_in {
            let ty = self.module.pointee(self.operand(id)?.ty)?;
            let (value, address) = (self.built_in(built_in, ty.ir()?)?, self.temporary(ty)?);
            self.b.store(address, value);
            return Ok(address);
        }
        let symbol = self.translation.program.resolve(Symbol { origin: self.origin, id })?;
        if let Some(address) = self.private_variable(symbol)? {
            return Ok(address);
        }
        let global = self.translation.global(symbol)?;
        let space = self.translation.output.globals[global].space;
        let address = self.b.emit(Ir::GlobalAddr(global), Type::ptr(space), &[]);
        if space != Space::Local {
            return Ok(address);
        }
        let align = self.translation.program.module(symbol.origin)?.variable(symbol.id)?.align;
        Ok(self.aligned_within(address, align))
    }

    /// A value as memory holds it.
    pub fn flatten(&mut self, value: Value) -> Value {
        let to = stored_as(self.b.ty(value)).scalar;
        self.b.resize(Cast::ZExt, to, value)
    }

    /// The `ty` that memory held as `stored`.
    pub fn restore(&mut self, ty: Type, stored: Value) -> Value {
        if ty.is_bool() { self.b.compare_imm(Cond::Ne, stored, 0) } else { stored }
    }

    /// The address of an aggregate, as a private pointer.
    pub fn private_address(&mut self, operand: Operand<'p>) -> Result<Value> {
        let address = self.address_of(operand)?;
        Ok(self.b.bitcast(Scalar::Ptr(Space::Private), address))
    }
}

/// In memory a truth value is a byte.
pub fn stored_as(ty: Type) -> Type {
    if ty.is_bool() { ty.with_scalar(Scalar::I8) } else { ty }
}

fn each<const N: usize>(
    ids: [Id; N],
    mut translate: impl FnMut(Id) -> Result<Value>,
) -> Result<[Value; N]> {
    let mut values = [Value::from_u32(0); N];
    for (value, id) in values.iter_mut().zip(ids) {
        *value = translate(id)?;
    }
    Ok(values)
}

/// Builds a value of `lanes` lanes, one at a time.
pub fn by_lane<'f>(
    b: &mut Builder<'f>,
    lanes: u8,
    mut lane: impl FnMut(&mut Builder<'f>, u8) -> Value,
) -> Value {
    let parts: Vec<Value> = (0..lanes).map(|index| lane(b, index)).collect();
    b.build(&parts)
}
