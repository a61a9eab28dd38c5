//! Reading, writing and querying images.

use smallvec::smallvec;
use spirv::{Capability, ImageOperands, Op};

use super::{Call, Operands};
use crate::builder::{Id, Value};
use crate::builtins::pattern::axes;
use crate::types::{ImageKind, Scalar, Type};

#[derive(Clone, Copy, Debug)]
pub(in crate::builtins) enum ImageOp {
    Read,
    Write,
    /// The size along one axis.
    Size(u32),
    /// `get_image_dim`.
    Extent,
    Layers,
    /// A query, and the `CLK_` constant that SPIR-V numbers 0.
    Format(Op, u32),
}

impl Call<'_> {
    pub(super) fn image(&mut self, op: ImageOp) -> Value {
        match op {
            ImageOp::Read if self.args.len() > 2 => self.sample(),
            ImageOp::Read => self.access(Op::ImageRead, self.result),
            ImageOp::Write if self.args.len() == 4 => self.write_level(),
            ImageOp::Write => self.access(Op::ImageWrite, self.args[2].ty),
            ImageOp::Size(axis) => match self.image_size() {
                size if size.ty.is_vector() => self.emit(Op::CompositeExtract, &[size.id, axis]),
                size => size,
            },
            ImageOp::Extent => {
                let size = self.image_size();
                let zeros = self.b.null(size.ty);
                let operands = [size.id, zeros.id, 0, 1, 2, 3];
                self.emit(Op::VectorShuffle, &operands[..2 + usize::from(self.result.lanes())])
            }
            ImageOp::Layers => {
                let size = self.image_size();
                let last = u32::from(size.ty.lanes()) - 1;
                let layers = self.b.op(Op::CompositeExtract, Type::UINT, &[size.id, last]);
                self.b.convert(layers, self.result)
            }
            ImageOp::Format(query, first) => {
                let operands = [self.plain(query, &[]).id, self.b.uint(first)];
                self.emit(Op::IAdd, &operands)
            }
        }
    }

    fn access(&mut self, op: Op, pixel: Type) -> Value {
        let mut operands = self.operands(&[]);
        operands.extend(Some(signedness(pixel).bits()).filter(|&bits| bits != 0));
        self.emit(op, &operands)
    }

    fn write_level(&mut self) -> Value {
        let [image, position, level, colour] = std::array::from_fn(|index| self.args[index]);
        self.b.capability(Capability::ImageMipmap);
        let flags = ImageOperands::LOD | signedness(colour.ty);
        self.emit(Op::ImageWrite, &[image.id, position.id, colour.id, flags.bits(), level.id])
    }

    /// The image operands for the arguments after a sample's position.
    fn detail(&mut self) -> (ImageOperands, Operands) {
        match self.args[3..] {
            // As a copy, even a constant 0 is told from no level at all, which samplers leave be.
            [lod] => {
                (ImageOperands::LOD, smallvec![self.b.op(Op::CopyObject, lod.ty, &[lod.id]).id])
            }
            [x, y] => (ImageOperands::GRAD, smallvec![self.gradient(x), self.gradient(y)]),
            _ => (ImageOperands::LOD, smallvec![self.b.null(Type::FLOAT).id]),
        }
    }

    /// OpenCL C gives three dimensions four lanes.
    fn gradient(&mut self, Value { id, ty }: Value) -> Id {
        if ty.lanes() < 4 {
            return id;
        }
        self.b.op(Op::VectorShuffle, Type::Vector(Scalar::Float, 3), &[id, id, 0, 1, 2]).id
    }

    fn sample(&mut self) -> Value {
        let (image, sampler, position) = (self.args[0], self.args[1], self.args[2]);
        let image_type = self.b.type_id(image.ty);
        let pair_type = self.b.declare_type(Op::TypeSampledImage, &[image_type]);
        let pair = self.b.op_with_type_id(Op::SampledImage, pair_type, &[image.id, sampler.id]);
        let (flags, mut operands) = self.detail();
        operands.insert_many(0, [pair, position.id, (flags | signedness(self.result)).bits()]);
        if self.result.is_vector() {
            return self.emit(Op::ImageSampleExplicitLod, &operands);
        }
        let depth =
            self.b.op(Op::ImageSampleExplicitLod, Type::Vector(Scalar::Float, 4), &operands);
        self.emit(Op::CompositeExtract, &[depth.id, 0])
    }

    /// The size along every axis.
    fn image_size(&mut self) -> Value {
        match self.args[0] {
            Value { id, ty: Type::Image(kind, _) } if kind != ImageKind::D1Buffer => {
                let level = self.b.uint(0);
                self.b.op(
                    Op::ImageQuerySizeLod,
                    Type::numeric(Scalar::Int, axes(kind)),
                    &[id, level],
                )
            }
            buffer => self.b.op(Op::ImageQuerySize, Type::INT, &[buffer.id]),
        }
    }
}

/// SPIR-V's integer types have no sign, so the instruction says which is meant.
fn signedness(pixel: Type) -> ImageOperands {
    match pixel.element() {
        Some(Scalar::Int) => ImageOperands::SIGN_EXTEND,
        Some(Scalar::UInt) => ImageOperands::ZERO_EXTEND,
        _ => ImageOperands::empty(),
    }
}
