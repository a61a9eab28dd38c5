//! Types, constants and module-level variables.
//!
//! A record is declared as a block of memory with the right size and alignment, and its members
//! are reached by byte offset. Unions, packing, over-alignment and self-reference then need no
//! spelling of their own.

use smallvec::SmallVec;
use spirv::{AccessQualifier, BuiltIn, Capability, Decoration, Dim, ImageFormat, Op, StorageClass};

use super::{Builder, Id, Value, literal_words};
use crate::types::{Access, ImageKind, Layout, MAX_LANES, Scalar, Space, Type, VECTOR_LANES};
use crate::with_stack;

pub fn storage_class(space: Space) -> StorageClass {
    match space {
        Space::Private => StorageClass::Function,
        Space::Global => StorageClass::CrossWorkgroup,
        Space::Constant => StorageClass::UniformConstant,
        Space::Local => StorageClass::Workgroup,
        Space::Generic => StorageClass::Generic,
    }
}

fn access_qualifier(access: Access) -> u32 {
    (match access {
        Access::ReadOnly => AccessQualifier::ReadOnly,
        Access::WriteOnly => AccessQualifier::WriteOnly,
        Access::ReadWrite => AccessQualifier::ReadWrite,
    }) as u32
}

impl Builder {
    /// The type of values of `ty`.
    pub fn type_id(&mut self, ty: Type) -> Id {
        if let Some(&id) = self.type_ids.get(&ty) {
            return id;
        }
        let id = with_stack(|| self.translate(ty));
        self.type_ids.insert(ty, id);
        id
    }

    /// The type of objects of `ty`: SPIR-V gives neither `bool` nor `void` a size.
    pub fn memory_type_id(&mut self, ty: Type) -> Id {
        self.type_id(if matches!(ty, Type::BOOL | Type::Void) { Type::UCHAR } else { ty })
    }

    pub fn pointer_type_id(&mut self, class: StorageClass, pointee: Id) -> Id {
        if class == StorageClass::Generic {
            self.capability(Capability::GenericPointer);
        }
        self.declare_type(Op::TypePointer, &[class as u32, pointee])
    }

    /// SPIR-V has no empty arrays, so an empty struct stands for one.
    pub fn array_type_id(&mut self, element: Id, length: u64) -> Id {
        if length == 0 {
            return self.declare_type(Op::TypeStruct, &[]);
        }
        let length = self.int(Type::ULONG, length).id;
        self.declare_type(Op::TypeArray, &[element, length])
    }

    pub fn packed_struct_type_id(&mut self, members: &[Id]) -> Id {
        let id = self.fresh_id();
        self.declarations.push_parts(Op::TypeStruct, &[&[id], members]);
        self.annotate(id, Decoration::CPacked, &[]);
        id
    }

    fn translate(&mut self, ty: Type) -> Id {
        match ty {
            Type::Error | Type::Function(_) | Type::Block(_) => {
                // Only something that is never read can have these types in a checked program.
                self.type_id(Type::ULONG)
            }
            Type::Void => self.declare_type(Op::TypeVoid, &[]),
            Type::Scalar(scalar) | Type::Atomic(scalar) => self.scalar_type_id(scalar),
            // SPIR-V has no vector of one lane, so its element stands for it.
            Type::Vector(element, 1) => self.type_id(Type::Scalar(element)),
            Type::Vector(element, lanes) => {
                if !VECTOR_LANES.contains(&lanes) {
                    self.extension("SPV_INTEL_vector_compute");
                    self.capability(Capability::VectorAnyINTEL);
                } else if lanes > 4 {
                    self.capability(Capability::Vector16);
                }
                let element = self.scalar_type_id(element);
                self.declare_type(Op::TypeVector, &[element, lanes.into()])
            }
            Type::Pointer(id) => {
                let pointee = self.types[id];
                let pointee_id = self.memory_type_id(pointee.ty);
                self.pointer_type_id(storage_class(pointee.space()), pointee_id)
            }
            Type::Array(id) => {
                let array = self.types[id];
                let element = self.memory_type_id(array.element);
                self.array_type_id(element, array.length.unwrap_or(0))
            }
            Type::Record(id) => self.record_type_id(self.types[id].layout),
            Type::Image(kind, access) => self.image_type_id(kind, access),
            Type::Pipe(_, access) => {
                self.capability(Capability::Pipes);
                self.declare_type(Op::TypePipe, &[access_qualifier(access)])
            }
            Type::Sampler => self.opaque_type_id(Op::TypeSampler, Capability::ImageBasic),
            Type::Event => self.opaque_type_id(Op::TypeEvent, Capability::Kernel),
            Type::ClkEvent => self.opaque_type_id(Op::TypeDeviceEvent, Capability::DeviceEnqueue),
            Type::Queue => self.opaque_type_id(Op::TypeQueue, Capability::DeviceEnqueue),
            Type::ReserveId => self.opaque_type_id(Op::TypeReserveId, Capability::Pipes),
            Type::NdRange => {
                let (dimensions, size) = (self.type_id(Type::UINT), self.type_id(Type::SIZE_T));
                let sizes = self.array_type_id(size, 3);
                self.declare_type(Op::TypeStruct, &[dimensions, sizes, sizes, sizes])
            }
        }
    }

    fn scalar_type_id(&mut self, scalar: Scalar) -> Id {
        let capability = match scalar {
            Scalar::Bool => return self.declare_type(Op::TypeBool, &[]),
            Scalar::Char | Scalar::SChar | Scalar::UChar => Capability::Int8,
            Scalar::Short | Scalar::UShort => Capability::Int16,
            Scalar::Long | Scalar::ULong => Capability::Int64,
            Scalar::Int128 | Scalar::UInt128 => {
                self.extension("SPV_INTEL_arbitrary_precision_integers");
                Capability::ArbitraryPrecisionIntegersINTEL
            }
            Scalar::Half => Capability::Float16,
            Scalar::Double => Capability::Float64,
            Scalar::Int | Scalar::UInt | Scalar::Float => Capability::Kernel,
        };
        self.capability(capability);
        match scalar.is_float() {
            true => self.declare_type(Op::TypeFloat, &[scalar.bits()]),
            false => self.declare_type(Op::TypeInt, &[scalar.bits(), 0]),
        }
    }

    fn record_type_id(&mut self, layout: Layout) -> Id {
        let unit_size = layout.align.bytes().min(self.types.size(Type::Vector(Scalar::ULong, 16)));
        let element = Scalar::unsigned_of_size(unit_size.min(8));
        let unit = self.type_id(Type::numeric(element, (unit_size / element.size()) as u8));
        let units = self.array_type_id(unit, layout.size / unit_size);
        self.declare_type(Op::TypeStruct, &[units])
    }

    fn image_type_id(&mut self, kind: ImageKind, access: Access) -> Id {
        use ImageKind::*;
        let (dim, capability) = match kind {
            D1 | D1Array => (Dim::Dim1D, Capability::Sampled1D),
            D1Buffer => (Dim::DimBuffer, Capability::SampledBuffer),
            D2 | D2Array | D2Depth | D2ArrayDepth => (Dim::Dim2D, Capability::ImageBasic),
            D3 => (Dim::Dim3D, Capability::ImageBasic),
        };
        self.capability(Capability::ImageBasic);
        self.capability(capability);
        if access == Access::ReadWrite {
            self.capability(Capability::ImageReadWrite);
        }
        let depth = matches!(kind, D2Depth | D2ArrayDepth).into();
        let arrayed = matches!(kind, D1Array | D2Array | D2ArrayDepth).into();
        let (void, format) = (self.type_id(Type::Void), ImageFormat::Unknown as u32);
        let operands = [void, dim as u32, depth, arrayed, 0, 0, format, access_qualifier(access)];
        self.declare_type(Op::TypeImage, &operands)
    }

    fn opaque_type_id(&mut self, op: Op, capability: Capability) -> Id {
        self.capability(capability);
        self.declare_type(op, &[])
    }

    pub fn declare_type(&mut self, op: Op, operands: &[u32]) -> Id {
        self.declare(op, &[], operands)
    }

    pub fn declare_constant(&mut self, op: Op, type_id: Id, operands: &[u32]) -> Id {
        self.declare(op, &[type_id], operands)
    }

    /// Declares an instruction once. Its result id goes between `head` and `tail`.
    fn declare(&mut self, op: Op, head: &[u32], tail: &[u32]) -> Id {
        let mut key = SmallVec::from_slice(&[op as u32]);
        key.extend_from_slice(head);
        key.extend_from_slice(tail);
        *self.declared.entry(key).or_insert_with(|| {
            self.last_id += 1;
            self.declarations.push_parts(op, &[head, &[self.last_id], tail]);
            self.last_id
        })
    }

    /// The scalar with the low bits of `bits`, or a vector with it in every lane.
    pub fn int(&mut self, ty: Type, bits: u64) -> Value {
        self.number(ty, bits.into())
    }

    /// The same, for any width.
    pub fn number(&mut self, ty: Type, bits: u128) -> Value {
        let type_id = self.type_id(ty);
        let id = match ty {
            Type::Vector(element, 1) => self.number(Type::Scalar(element), bits).id,
            Type::Vector(element, lanes) => {
                let lane = self.number(Type::Scalar(element), bits).id;
                self.declare_constant(
                    Op::ConstantComposite,
                    type_id,
                    &[lane; MAX_LANES as usize][..lanes.into()],
                )
            }
            Type::BOOL => {
                let op = if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue };
                self.declare_constant(op, type_id, &[])
            }
            _ => {
                let size = self.types.size(ty);
                let bits = bits & (u128::MAX >> (128 - 8 * size));
                let words = literal_words(bits);
                let id = self.declare_constant(
                    Op::Constant,
                    type_id,
                    &words[..size.div_ceil(4) as usize],
                );
                if let Ok(bits) = u64::try_from(bits)
                    && !ty.has_floats()
                {
                    self.integers.insert(id, bits);
                }
                id
            }
        };
        Value { id, ty }
    }

    pub fn uint(&mut self, value: u32) -> Id {
        self.int(Type::UINT, value.into()).id
    }

    /// The floating-point scalar nearest to `value`, or a vector with it in every lane.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.int(ty, ty.element().map_or(0, |element| element.float_bits(value)))
    }

    pub fn null(&mut self, ty: Type) -> Value {
        if ty.element().is_some() {
            return self.int(ty, 0);
        }
        let type_id = self.type_id(ty);
        Value { id: self.declare_constant(Op::ConstantNull, type_id, &[]), ty }
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        let type_id = self.type_id(ty);
        Value { id: self.declare_constant(Op::Undef, type_id, &[]), ty }
    }

    /// The zero-extended bits of `id`, if it is a scalar integer constant.
    pub fn known_integer(&self, id: Id) -> Option<u64> {
        self.integers.get(&id).copied()
    }

    /// Declares `id` as a variable outside any function, and returns the type of its address.
    pub fn module_variable(&mut self, id: Id, class: StorageClass, ty: Id, init: Option<Id>) -> Id {
        let pointer = self.pointer_type_id(class, ty);
        self.declarations
            .push_parts(Op::Variable, &[&[pointer, id, class as u32], init.as_slice()]);
        pointer
    }

    /// Reads a built-in variable, which has the same type at every use.
    pub fn input(&mut self, builtin: BuiltIn, ty: Type) -> Value {
        let known = self.inputs.iter().find(|&&(known, _)| known == builtin).map(|&(_, id)| id);
        let variable = known.unwrap_or_else(|| {
            let (id, type_id) = (self.fresh_id(), self.type_id(ty));
            self.module_variable(id, StorageClass::Input, type_id, None);
            self.annotate(id, Decoration::BuiltIn, &[builtin as u32]);
            self.annotate(id, Decoration::Constant, &[]);
            self.inputs.push((builtin, id));
            id
        });
        self.op(Op::Load, ty, &[variable])
    }

    /// The built-in variables that the module reads.
    pub fn inputs(&self) -> impl Iterator<Item = Id> {
        self.inputs.iter().map(|&(_, id)| id)
    }
}
