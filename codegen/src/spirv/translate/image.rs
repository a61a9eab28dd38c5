//! Image instructions, as calls to the library in `builtins/library/image`.
//!
//! An image is the address of its descriptor. The library takes three coordinates for any image,
//! and colours of four 32-bit lanes. Image operands are not read: the format decides how an integer
//! extends, and every level of detail is the image's only one.

use gantry_ir::{Cast, Type, Value};
use spirv::Op;

use super::body::{Body, Expression, Form};
use crate::image::{Addressing, SamplerMode};
use crate::spirv::parse::{Id, Instruction, TypeInfo, TypeKind};
use crate::{ImageShape, Result};

/// What a read without a sampler behaves as.
const NO_SAMPLER: SamplerMode =
    SamplerMode { is_normalized: false, addressing: Addressing::None, is_linear: false };

impl<'p> Body<'_, 'p> {
    pub fn image_expression(&mut self, e: Expression<'p>) -> Result<Form<'p>> {
        let subject = e.args.word(0)?;
        Ok(Form::Value(match e.op {
            Op::SampledImage => {
                let (image, sampler) = (self.image(subject)?.0, self.value(e.args.word(1)?)?);
                return Ok(Form::SampledImage { image, sampler });
            }
            Op::Image => self.sampled_image(subject)?.0,
            Op::ImageSampleExplicitLod => {
                let (image, sampler) = self.sampled_image(subject)?;
                self.read_image(image, sampler, e)?
            }
            Op::ImageRead => {
                let sampler = self.b.int(Type::I32, NO_SAMPLER.bits().into());
                let (image, _) = self.image(subject)?;
                self.read_image(image, sampler, e)?
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => self.image_size(e)?,
            Op::ImageQueryOrder => self.query_image("__image_channel_order", e)?,
            Op::ImageQueryFormat => self.query_image("__image_channel_type", e)?,
            _ => return Err(invalid!("the instruction is not supported")),
        }))
    }

    pub fn write_image(&mut self, inst: Instruction<'p>) -> Result<()> {
        let [image, coordinate, colour] = inst.words()?;
        let (image, ty) = (self.image(image)?.0, self.operand(colour)?.ty);
        let [x, y, z] = self.coordinates(coordinate)?;
        let mut colour = if ty.is_float() { self.float(colour)? } else { self.value(colour)? };
        if !self.b.ty(colour).is_vector() {
            colour = self.b.splat(4, colour);
        }
        let function = format!("__image_write_{}", colour_name(ty));
        self.call_library(&function, &[image, x, y, z, colour]).map(drop)
    }

    fn image(&mut self, id: Id) -> Result<(Value, ImageShape)> {
        match self.operand(id)?.ty.kind {
            TypeKind::Image { shape, .. } => Ok((self.value(id)?, shape)),
            _ => Err(invalid!("%{id} is not an image")),
        }
    }

    fn sampled_image(&self, id: Id) -> Result<(Value, Value)> {
        match self.operand(id)?.form {
            Form::SampledImage { image, sampler } => Ok((image, sampler)),
            _ => Err(invalid!("%{id} is not a sampled image")),
        }
    }

    /// The library ignores those of an axis that the image lacks.
    fn coordinates(&mut self, id: Id) -> Result<[Value; 3]> {
        let given = self.value(id)?;
        let ty = self.b.ty(given);
        Ok([0, 1, 2].map(|axis| match axis < ty.lanes {
            true => self.b.extract(given, axis),
            false => self.b.function.constant(ty.lane(), 0),
        }))
    }

    fn read_image(&mut self, image: Value, sampler: Value, e: Expression<'p>) -> Result<Value> {
        let [x, y, z] = self.coordinates(e.args.word(1)?)?;
        let verb = if self.b.ty(x).is_int() { "read" } else { "sample" };
        let function = format!("__image_{verb}_{}", colour_name(e.ty));
        let mut colour = self.call_library(&function, &[image, sampler, x, y, z])?;
        if !e.ty.ir()?.is_vector() {
            colour = self.b.extract(colour, 0);
        }
        Ok(self.narrow(e.ty, colour))
    }

    fn image_size(&mut self, e: Expression<'p>) -> Result<Value> {
        let ((image, shape), ty) = (self.image(e.args.word(0)?)?, integer_type(e.ty)?);
        let axes = shape.dimensions + u8::from(shape.is_array);
        if ty.lanes != axes {
            return Err(invalid!("the image has {axes} sizes, not {}", ty.lanes));
        }
        let sizes = (0..axes).map(|axis| {
            let axis = self.b.int(Type::I32, axis.into());
            let size = self.call_library("__image_size", &[image, axis])?;
            Ok(self.b.resize(Cast::ZExt, ty.scalar, size))
        });
        let sizes = sizes.collect::<Result<Vec<_>>>()?;
        Ok(self.b.build(&sizes))
    }

    fn query_image(&mut self, function: &str, e: Expression<'p>) -> Result<Value> {
        let (image, _) = self.image(e.args.word(0)?)?;
        let answer = self.call_library(function, &[image])?;
        Ok(self.b.resize(Cast::ZExt, integer_type(e.ty)?.scalar, answer))
    }
}

/// How the library's names end for a colour of this type. Halves go through floats.
fn colour_name(ty: &TypeInfo) -> &'static str {
    if ty.is_float() { "f32" } else { "i32" }
}

fn integer_type(ty: &TypeInfo) -> Result<Type> {
    let integer = ty.carrier.filter(|carrier| carrier.is_int() && !ty.is_float());
    integer.ok_or_else(|| invalid!("the result is not an integer"))
}
