//! Calls: to the program's functions, and to the built-in library.

use gantry_ir::{FuncId, Op as Ir, Result, Scalar, Type, Value};
use spirv::OpenclStd100Op as Std;

use super::body::{Body, Expression, Form};
use crate::link::Symbol;

/// The name of the library's version of `function` for floats of this type.
fn library_name(function: &str, ty: Type) -> String {
    let bits = ty.scalar.bits();
    match ty.lanes {
        1 => format!("__{function}_f{bits}"),
        lanes => format!("__{function}_f{bits}x{lanes}"),
    }
}

/// An operand of a library function that is called for each lane.
enum LaneOperand {
    Input(Value),
    /// The function gives a second result through private memory.
    Output {
        destination: Value,
        cell: Value,
        ty: Type,
        lanes: Vec<Value>,
    },
}

impl<'p> Body<'_, 'p> {
    /// The caller copies what is passed by value.
    pub fn function_call(&mut self, e: Expression<'p>) -> Result<Form<'p>> {
        let (id, program) = (e.args.word(0)?, self.translation.program);
        let named = Symbol { origin: self.origin, id };
        if let Some(intrinsic) = program.intrinsic(named)? {
            return self.intrinsic(intrinsic, Expression { args: e.args.skip(1), ..e });
        }
        let callee = program.resolve(named)?;
        let module = program.module(callee.origin)?;
        let (function, given) = (module.function(callee.id)?, e.args.skip(1).operands);
        if function.parameters.len() != given.len() || module.ty(function.result)?.size != e.ty.size
        {
            return Err(invalid!("the call does not fit {}", module.describe(callee.id)));
        }
        let result_address = e.ty.is_aggregate().then(|| self.temporary(e.ty)).transpose()?;
        let mut args = Vec::from_iter(result_address);
        for (&parameter, &id) in function.parameters.iter().zip(given) {
            let operand = self.operand(id)?;
            args.push(if operand.ty.is_aggregate() {
                self.private_address(operand)?
            } else if module.decorations(parameter.id).is_by_value {
                let original = self.value_of(operand)?;
                self.private_copy(module, parameter, original)?
            } else {
                self.value_of(operand)?
            });
        }
        args.extend(self.private_block.filter(|_| self.translation.takes_private_block(callee)));
        let callee = self.translation.function(callee)?;
        let result = self.call(callee, &args);
        Ok(match result_address {
            Some(address) => Form::Memory(address),
            None if e.ty.is_void() => Form::Nothing,
            None => Form::Value(result),
        })
    }

    /// Pointers are cast to the spaces that the callee takes.
    fn call(&mut self, callee: FuncId, args: &[Value]) -> Value {
        let function = &self.translation.output.functions[callee];
        let mut args = args.to_vec();
        for (arg, &parameter) in args.iter_mut().zip(function.params()) {
            if self.b.ty(*arg).is_ptr() && function.ty(parameter).is_ptr() {
                *arg = self.b.bitcast(function.ty(parameter).scalar, *arg);
            }
        }
        self.b.emit(Ir::Call(callee), function.result, &args)
    }

    fn find_in_library(&mut self, name: &str) -> Result<Option<FuncId>> {
        let symbol = self.translation.program.settings.library.find(name)?;
        symbol.map(|symbol| self.translation.function(symbol)).transpose()
    }

    /// Calls the function of the built-in library that has this name.
    pub fn call_library(&mut self, name: &str, args: &[Value]) -> Result<Value> {
        let callee = self.find_in_library(name)?;
        Ok(self.call(callee.ok_or_else(|| invalid!("the library has no '{name}'"))?, args))
    }

    pub fn call_by_lane(&mut self, function: &str, a: Value, b: Value) -> Result<Value> {
        let operands = [a, b].map(LaneOperand::Input);
        self.call_each_lane(function, self.b.ty(a), operands.into())
    }

    /// The version for the whole vector if the library has one, or else that for each lane.
    pub fn library_function(&mut self, function: Std, e: Expression<'p>) -> Result<Value> {
        let first = self.operand(e.args.word(0)?)?.ty;
        // `nan` takes an integer. `step` and `smoothstep` may take scalars before a vector.
        let ty = if first.is_float() { first.ir()? } else { e.ty.ir()? };
        let ty = ty.with_lanes(ty.lanes.max(e.ty.ir()?.lanes));
        let mut name = format!("{function:?}");
        if ty.scalar != Scalar::F32 {
            name = name.trim_start_matches("native_").trim_start_matches("half_").into();
        }
        if ty.is_vector()
            && let Some(callee) = self.find_in_library(&library_name(&name, ty))?
        {
            let args = e.args.operands.iter().map(|&id| self.value(id));
            let args = args.collect::<Result<Vec<_>>>()?;
            return Ok(self.call(callee, &args));
        }
        let operands = e.args.operands.iter().map(|&id| {
            let operand = self.operand(id)?;
            let value = self.value_of(operand)?;
            if !self.b.ty(value).is_ptr() {
                return Ok(LaneOperand::Input(value));
            }
            let pointee = self.module.pointee(operand.ty)?;
            let ty = pointee.ir()?.lane();
            let cell = self.slot("", ty.bytes().into(), ty.bytes())?;
            let cell = self.slot_address(cell);
            Ok(LaneOperand::Output { destination: value, cell, ty, lanes: Vec::new() })
        });
        let operands = operands.collect::<Result<_>>()?;
        self.call_each_lane(&name, ty, operands)
    }

    fn call_each_lane(
        &mut self,
        function: &str,
        ty: Type,
        mut operands: Vec<LaneOperand>,
    ) -> Result<Value> {
        let name = library_name(function, ty.lane());
        let mut results = Vec::new();
        for lane in 0..ty.lanes {
            let args = operands.iter().map(|operand| match *operand {
                LaneOperand::Input(value) => self.b.extract(value, lane),
                LaneOperand::Output { cell, .. } => cell,
            });
            let args: Vec<Value> = args.collect();
            results.push(self.call_library(&name, &args)?);
            for operand in &mut operands {
                if let LaneOperand::Output { cell, ty, lanes, .. } = operand {
                    lanes.push(self.b.load(*ty, *cell));
                }
            }
        }
        for operand in operands {
            if let LaneOperand::Output { destination, lanes, .. } = operand {
                let whole = self.b.build(&lanes);
                self.b.store(destination, whole);
            }
        }
        Ok(self.b.build(&results))
    }
}
