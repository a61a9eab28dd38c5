//! SPIR-V types, their layout in memory, and the IR types that carry their values.

use gantry_abi::{AccessQualifier, ImageShape};
use gantry_ir::{Error, Result, Scalar, Space, Type};
use spirv::{Dim, Op, StorageClass};

use super::{Id, Instruction, Module};

/// The specification's limit. It also bounds the recursion over types and constants.
const MAX_DEPTH: u32 = 255;

/// Sizes stay so far below the width of an address that adding them up cannot overflow.
const MAX_BYTES: u64 = 1 << 36;

/// That of the longest vector, which LLVM may read as one integer.
const MAX_INTEGER_BITS: u32 = 1024;

pub struct TypeInfo {
    pub kind: TypeKind,
    /// With padding: the stride of an array of them.
    pub size: u64,
    pub align: u32,
    /// The IR type of its values, unless they live in memory or it has none.
    pub carrier: Option<Type>,
    /// How many levels of composites it has.
    pub depth: u32,
    /// The width of an integer, or of a vector's integers, if that is not 8, 16, 32 or 64.
    pub irregular_bits: Option<u32>,
}

pub enum TypeKind {
    Void,
    Bool,
    Int,
    Float,
    Vector {
        element: Id,
        is_float: bool,
    },
    Array {
        element: Id,
        length: u64,
    },
    Struct(Box<[Member]>),
    Opaque,
    Pointer {
        pointee: Id,
    },
    Function,
    Image {
        shape: ImageShape,
        access: AccessQualifier,
    },
    Sampler,
    SampledImage,
    Pipe(AccessQualifier),
    Queue,
    /// An event or a pipe reservation.
    Handle,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub ty: Id,
    pub offset: u64,
}

pub fn space_of(class: StorageClass) -> Result<Space> {
    Ok(match class {
        StorageClass::Function | StorageClass::Private | StorageClass::Input => Space::Private,
        StorageClass::CrossWorkgroup => Space::Global,
        StorageClass::UniformConstant | StorageClass::CodeSectionINTEL => Space::Constant,
        StorageClass::Workgroup => Space::Local,
        StorageClass::Generic => Space::Generic,
        _ => return Err(invalid!("OpenCL has no storage class {class:?}")),
    })
}

impl TypeInfo {
    fn carried_by(kind: TypeKind, carrier: Type) -> Self {
        let align = carrier.bytes().next_power_of_two();
        let depth = carrier.is_vector().into();
        Self {
            kind,
            size: align.into(),
            align,
            carrier: Some(carrier),
            depth,
            irregular_bits: None,
        }
    }

    /// Past 64 bits it is aligned as LLVM does, but for 128, which is aligned as `__int128`.
    fn integer(bits: u32) -> Result<Self> {
        if !(1..=MAX_INTEGER_BITS).contains(&bits) {
            return Err(invalid!("an integer has 1 to {MAX_INTEGER_BITS} bits, not {bits}"));
        }
        let scalar = Scalar::int(bits.next_power_of_two().max(8)).unwrap_or(Scalar::I64);
        let carrier = Type::of(scalar).with_lanes(bits.div_ceil(64) as u8);
        Ok(Self {
            kind: TypeKind::Int,
            size: carrier.bytes().into(),
            align: if bits == 128 { 16 } else { scalar.bytes() },
            carrier: Some(carrier),
            depth: 0,
            irregular_bits: (bits != scalar.bits()).then_some(bits),
        })
    }

    fn sizeless(kind: TypeKind) -> Self {
        Self { kind, size: 0, align: 1, carrier: None, depth: 0, irregular_bits: None }
    }

    fn aggregate(kind: TypeKind, size: u64, align: u32, inner_depth: u32) -> Result<Self> {
        if size > MAX_BYTES {
            return Err(Error::Resources(format!("a type is larger than {MAX_BYTES} bytes")));
        }
        if inner_depth >= MAX_DEPTH {
            return Err(Error::Resources(format!("types nest more than {MAX_DEPTH} deep")));
        }
        Ok(Self { kind, size, align, carrier: None, depth: inner_depth + 1, irregular_bits: None })
    }

    pub fn pointer(class: StorageClass, pointee: Id) -> Result<Self> {
        Ok(Self::carried_by(TypeKind::Pointer { pointee }, Type::ptr(space_of(class)?)))
    }

    pub fn ir(&self) -> Result<Type> {
        self.carrier.ok_or_else(|| invalid!("a scalar, vector or pointer type is needed"))
    }

    pub fn is_void(&self) -> bool {
        matches!(self.kind, TypeKind::Void)
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, TypeKind::Array { .. } | TypeKind::Struct(_))
    }

    pub fn is_float(&self) -> bool {
        matches!(self.kind, TypeKind::Float | TypeKind::Vector { is_float: true, .. })
    }

    /// Whether its lanes are halves, which the IR carries as integers.
    pub fn is_half(&self) -> bool {
        self.is_float() && self.carrier.is_some_and(Type::is_int)
    }

    /// What two types must share for a constant of one to stand for the other.
    pub fn shape(&self) -> (u64, u32, Option<u32>) {
        (self.size, self.depth, self.irregular_bits)
    }

    pub fn is_irregular_scalar(&self) -> bool {
        self.irregular_bits.is_some() && self.depth == 0
    }

    /// How many parts a composite has.
    pub fn length(&self) -> u64 {
        match &self.kind {
            TypeKind::Vector { .. } => self.carrier.map_or(0, |ty| ty.lanes.into()),
            TypeKind::Array { length, .. } => *length,
            TypeKind::Struct(members) => members.len() as u64,
            _ => 0,
        }
    }
}

impl Module {
    pub fn pointee(&self, pointer: &TypeInfo) -> Result<&TypeInfo> {
        match pointer.kind {
            TypeKind::Pointer { pointee } => self.ty(pointee),
            _ => Err(invalid!("a pointer is needed")),
        }
    }

    /// Part `index` of a composite.
    pub fn member(&self, composite: &TypeInfo, index: u64) -> Result<Member> {
        match composite.kind {
            _ if index >= composite.length() => Err(invalid!("the type has no part {index}")),
            TypeKind::Struct(ref members) => Ok(members[index as usize]),
            _ => {
                let ty = self.element(composite)?;
                Ok(Member { ty, offset: index * self.ty(ty)?.size })
            }
        }
    }

    pub fn element(&self, sequence: &TypeInfo) -> Result<Id> {
        match sequence.kind {
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => Ok(element),
            _ => Err(invalid!("an array or a vector is needed")),
        }
    }

    /// `inst` starts after the type's own `id`.
    pub(super) fn parse_type(&self, id: Id, inst: Instruction<'_>) -> Result<TypeInfo> {
        let address = |kind, space| TypeInfo::carried_by(kind, Type::ptr(space));
        Ok(match inst.op {
            Op::TypeVoid => TypeInfo::sizeless(TypeKind::Void),
            Op::TypeOpaque => TypeInfo::sizeless(TypeKind::Opaque),
            Op::TypeSampledImage => TypeInfo::sizeless(TypeKind::SampledImage),
            Op::TypeFunction => TypeInfo::sizeless(TypeKind::Function),
            Op::TypeBool => TypeInfo::carried_by(TypeKind::Bool, Type::BOOL),
            Op::TypeInt => TypeInfo::integer(inst.word(0)?)?,
            Op::TypeFloat => {
                let carrier = match inst.operands {
                    [16] => Type::I16,
                    [32] => Type::F32,
                    [64] => Type::F64,
                    _ => return Err(invalid!("the only floats are half, float and double")),
                };
                TypeInfo::carried_by(TypeKind::Float, carrier)
            }
            Op::TypeVector => self.parse_vector(inst)?,
            Op::TypeArray => {
                let [element, length] = inst.words()?;
                let (inner, length) = (self.ty(element)?, self.integer(length)?);
                let (kind, size) =
                    (TypeKind::Array { element, length }, inner.size.saturating_mul(length));
                TypeInfo::aggregate(kind, size, inner.align, inner.depth)?
            }
            Op::TypeStruct => self.parse_struct(inst.operands, self.decorations(id).is_packed)?,
            Op::TypePointer => {
                TypeInfo::pointer(inst.enumerant(0, StorageClass::from_u32)?, inst.word(1)?)?
            }
            Op::TypeImage => address(parse_image(inst)?, Space::Constant),
            Op::TypePipe => address(TypeKind::Pipe(access(inst.optional(0))?), Space::Global),
            Op::TypeSampler => TypeInfo::carried_by(TypeKind::Sampler, Type::I32),
            Op::TypeQueue => TypeInfo::carried_by(TypeKind::Queue, Type::I64),
            Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId => {
                TypeInfo::carried_by(TypeKind::Handle, Type::I64)
            }
            _ => return Err(invalid!("this kind of type is not supported")),
        })
    }

    fn parse_vector(&self, inst: Instruction<'_>) -> Result<TypeInfo> {
        let [element, lanes] = inst.words()?;
        let lane = self.ty(element)?;
        if !matches!(lane.kind, TypeKind::Bool | TypeKind::Int | TypeKind::Float)
            || !(2..=Type::MAX_LANES.into()).contains(&lanes)
        {
            return Err(invalid!("a vector is 2 to {} numbers or truth values", Type::MAX_LANES));
        }
        if lane.ir()?.is_vector() {
            return Err(invalid!("the integers of a vector have at most 64 bits"));
        }
        let kind = TypeKind::Vector { element, is_float: lane.is_float() };
        let vector = TypeInfo::carried_by(kind, lane.ir()?.with_lanes(lanes as u8));
        Ok(TypeInfo { irregular_bits: lane.irregular_bits, ..vector })
    }

    fn parse_struct(&self, member_types: &[Id], is_packed: bool) -> Result<TypeInfo> {
        let (mut size, mut align, mut depth) = (0_u64, 1, 0);
        let mut members = Vec::with_capacity(member_types.len());
        for &ty in member_types {
            let member = self.ty(ty)?;
            let member_align = if is_packed { 1 } else { member.align };
            let offset = size.next_multiple_of(member_align.into());
            members.push(Member { ty, offset });
            size = offset + member.size;
            align = align.max(member_align);
            depth = depth.max(member.depth);
        }
        let size = size.next_multiple_of(align.into());
        TypeInfo::aggregate(TypeKind::Struct(members.into()), size, align, depth)
    }
}

fn parse_image(inst: Instruction<'_>) -> Result<TypeKind> {
    let [_, _, depth, arrayed, multisampled] = inst.words()?;
    let dim = inst.enumerant(1, Dim::from_u32)?;
    let dimensions = match (dim, multisampled) {
        (Dim::Dim1D | Dim::DimBuffer, 0) => 1,
        (Dim::Dim2D, 0) => 2,
        (Dim::Dim3D, 0) if arrayed == 0 => 3,
        _ => return Err(invalid!("this kind of image is not supported")),
    };
    let shape = ImageShape {
        dimensions,
        is_array: arrayed == 1,
        is_buffer: dim == Dim::DimBuffer,
        is_depth: depth == 1,
    };
    Ok(TypeKind::Image { shape, access: access(inst.optional(7))? })
}

fn access(word: Option<u32>) -> Result<AccessQualifier> {
    match word.map(spirv::AccessQualifier::from_u32) {
        None | Some(Some(spirv::AccessQualifier::ReadOnly)) => Ok(AccessQualifier::ReadOnly),
        Some(Some(spirv::AccessQualifier::WriteOnly)) => Ok(AccessQualifier::WriteOnly),
        Some(Some(spirv::AccessQualifier::ReadWrite)) => Ok(AccessQualifier::ReadWrite),
        Some(None) => Err(invalid!("the access qualifier is unknown")),
    }
}
