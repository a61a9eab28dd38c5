//! Image instructions, as calls to the library in `builtins/library/image`.
//!
//! An image is the address of its descriptor. The library takes three coordinates for any image,
//! and colours of four 32-bit lanes. Of the image operands only the level of detail and the
//! gradients are read: the format decides how an integer extends.

use gantry_abi::ImageShape;
use gantry_abi::image::{Addressing, MipmapMode, SamplerMode};
use gantry_ir::{Cast, Result, Scalar, Type, Value};
use spirv::{ImageOperands, Op};

use super::body::{Body, Expression, Form};
use crate::Note;
use crate::parse::{Id, Instruction, TypeInfo, TypeKind};

/// What a read without a sampler behaves as.
const NO_SAMPLER: SamplerMode = SamplerMode {
    is_normalized: false,
    addressing: Addressing::None,
    is_linear: false,
    mipmap: MipmapMode::DEFAULT,
};

/// What an instruction says of the levels of a mipmap.
#[derive(Clone, Copy)]
enum Detail {
    Level(Value),
    /// A float, which the sampler takes to one level or two.
    Sampled(Value),
}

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
            Op::ImageQueryLevels => self.query_image("__image_levels", e)?,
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
        let Detail::Level(level) = self.detail(image, inst.skip(3))? else {
            return Err(invalid!("the level of a write must be an integer"));
        };
        let function = format!("__image_write_{}", colour_name(ty));
        let call = self.call_library(&function, &[image, level, x, y, z, colour])?;
        self.note(call, Note::WritesImage { image, coordinates: [x, y, z], colour });
        Ok(())
    }

    /// A read that names no level of detail reaches here as one with a constant of zero.
    fn detail(&mut self, image: Value, operands: Instruction<'p>) -> Result<Detail> {
        let given = ImageOperands::from_bits_retain(operands.optional(0).unwrap_or(0));
        if given.contains(ImageOperands::GRAD) {
            let mut details = Vec::new();
            for gradient in operands.skip(1).words::<2>()? {
                let [s, t, r] = self.coordinates(gradient)?;
                details.push(self.call_library("__image_detail", &[image, s, t, r])?);
            }
            return self.call_by_lane("fmax", details[0], details[1]).map(Detail::Sampled);
        }
        let lod = given.contains(ImageOperands::LOD).then(|| operands.word(1)).transpose()?;
        let is_zero = |id| self.module.find_constant(id).is_some_and(|it| it.bits() == Ok(0));
        Ok(match lod.filter(|&id| !is_zero(id)) {
            None => Detail::Level(self.b.int(Type::I32, 0)),
            Some(id) if self.operand(id)?.ty.is_float() => Detail::Sampled(self.float(id)?),
            Some(id) => Detail::Level(self.unsigned(id, Scalar::I32)?),
        })
    }

    pub fn image(&mut self, id: Id) -> Result<(Value, ImageShape)> {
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
        let (function, level) = match (self.detail(image, e.args.skip(2))?, verb) {
            (Detail::Sampled(detail), "sample") if e.ty.is_float() => {
                ("__image_sample_levels", detail)
            }
            (Detail::Sampled(detail), _) => {
                (&*function, self.call_library("__image_nearest_level", &[image, sampler, detail])?)
            }
            (Detail::Level(level), "sample") if self.b.function.bits(level) != Some(0) => {
                return Err(invalid!("the level of detail of a sample must be a float"));
            }
            (Detail::Level(level), _) => (&*function, level),
        };
        let mut colour = self.call_library(function, &[image, level, sampler, x, y, z])?;
        self.note(colour, Note::ReadsImage { image, coordinates: [x, y, z], sampler });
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
        let level = match e.args.optional(1) {
            Some(level) => self.unsigned(level, Scalar::I32)?,
            None => self.b.int(Type::I32, 0),
        };
        let sizes = (0..axes).map(|axis| {
            let axis = self.b.int(Type::I32, axis.into());
            let size = self.call_library("__image_size", &[image, level, axis])?;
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
