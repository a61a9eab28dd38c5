//! The types of OpenCL C, and their layout in memory.
//!
//! A [`Type`] is a small value to match on. Those built from other types are interned in
//! [`Types`], so two types are the same exactly when they compare equal. Typedefs and enums leave
//! no trace here: each is the type that it stands for.

mod conversion;
mod display;
mod record;
mod scalar;

use std::hash::Hash;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use conversion::{Rank, is_better};
pub use record::{Field, Record, RecordKind};
pub use scalar::Scalar;

/// The most lanes that an attribute may ask for.
pub const MAX_LANES: u8 = 64;

/// The lengths of the vectors that OpenCL C has names and functions for.
pub const VECTOR_LANES: [u8; 5] = [2, 3, 4, 8, 16];

/// No object is larger, so sums and alignments of sizes cannot overflow.
pub const MAX_OBJECT_SIZE: u64 = 1 << 47;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of something already reported as wrong. Every check lets it pass in silence.
    Error,
    Void,
    Scalar(Scalar),
    /// Vectors of `bool` exist only in SPIR-V, as the results of comparisons.
    Vector(Scalar, u8),
    /// `atomic_flag` is `Atomic(Int)`.
    Atomic(Scalar),
    Pointer(PointeeId),
    Array(ArrayId),
    Record(RecordId),
    Function(SignatureId),
    /// A block as it is declared. A block's value has the record type of what it captures.
    Block(SignatureId),
    Image(ImageKind, Access),
    /// The pointee is the type of a packet.
    Pipe(PointeeId, Access),
    Sampler,
    Event,
    ClkEvent,
    Queue,
    ReserveId,
    NdRange,
}

impl Type {
    pub const BOOL: Type = Type::Scalar(Scalar::Bool);
    pub const CHAR: Type = Type::Scalar(Scalar::Char);
    pub const UCHAR: Type = Type::Scalar(Scalar::UChar);
    pub const INT: Type = Type::Scalar(Scalar::Int);
    pub const UINT: Type = Type::Scalar(Scalar::UInt);
    pub const LONG: Type = Type::Scalar(Scalar::Long);
    pub const ULONG: Type = Type::Scalar(Scalar::ULong);
    pub const HALF: Type = Type::Scalar(Scalar::Half);
    pub const FLOAT: Type = Type::Scalar(Scalar::Float);
    pub const DOUBLE: Type = Type::Scalar(Scalar::Double);
    pub const SIZE_T: Type = Type::ULONG;

    /// A vector, or a scalar if there is one lane.
    pub const fn numeric(element: Scalar, lanes: u8) -> Type {
        if lanes == 1 { Type::Scalar(element) } else { Type::Vector(element, lanes) }
    }

    /// The element of a vector, or the scalar itself.
    pub fn element(self) -> Option<Scalar> {
        match self {
            Type::Scalar(element) | Type::Vector(element, _) => Some(element),
            _ => None,
        }
    }

    /// One, unless this is a vector.
    pub fn lanes(self) -> u8 {
        if let Type::Vector(_, lanes) = self { lanes } else { 1 }
    }

    /// As many lanes of another element.
    pub fn with_element(self, element: Scalar) -> Type {
        if self.is_vector() { Type::Vector(element, self.lanes()) } else { Type::Scalar(element) }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::Scalar(scalar) if scalar.is_integer())
    }

    /// Whether it is an integer of 128 bits.
    pub fn is_wide(self) -> bool {
        matches!(self, Type::Scalar(Scalar::Int128 | Scalar::UInt128))
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Type::Vector(..))
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Type::Pointer(_))
    }

    /// Whether it is a floating-point scalar or a vector of them.
    pub fn has_floats(self) -> bool {
        self.element().is_some_and(Scalar::is_float)
    }

    /// Aggregates live in memory, and are never SPIR-V values.
    pub fn is_aggregate(self) -> bool {
        matches!(self, Type::Array(_) | Type::Record(_))
    }

    /// Whether it is a reference to an object of the runtime's, which may be null.
    pub fn is_handle(self) -> bool {
        matches!(self, Type::Event | Type::ClkEvent | Type::Queue | Type::ReserveId)
    }

    pub fn in_space(self, space: Space) -> QualType {
        QualType { ty: self, quals: Qualifiers { space: Some(space), ..Qualifiers::default() } }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

impl Space {
    /// Whether a pointer to `other` is also a pointer to this space.
    pub fn encloses(self, other: Space) -> bool {
        self == other || (self == Space::Generic && other != Space::Constant)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    D1,
    D1Array,
    D1Buffer,
    D2,
    D2Array,
    D2Depth,
    D2ArrayDepth,
    D3,
}

/// An alignment: a power of two, kept as its logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    pub const BYTE: Align = Align(0);

    /// The greatest alignment that divides `bytes`.
    pub fn of(bytes: u64) -> Align {
        Align(bytes.trailing_zeros().min(63) as u8)
    }

    pub fn bytes(self) -> u64 {
        1 << self.0
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// Whether `vector_size` made it, so that a cast to or from it keeps the bits rather than the value.
    pub is_gnu_vector: bool,
    /// Known for every pointee and every object; a declaration may leave it open.
    pub space: Option<Space>,
    /// Replaces the natural alignment, as an `aligned` typedef or a packed struct does.
    pub align: Option<Align>,
}

/// A type with its qualifiers. Those of an array's elements are kept on the array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QualType {
    pub ty: Type,
    pub quals: Qualifiers,
}

impl QualType {
    pub fn space(self) -> Space {
        self.quals.space.unwrap_or(Space::Private)
    }

    /// Another type with the same qualifiers.
    pub fn with_type(self, ty: Type) -> QualType {
        QualType { ty, ..self }
    }
}

impl From<Type> for QualType {
    fn from(ty: Type) -> QualType {
        QualType { ty, quals: Qualifiers::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PointeeId(u32);
entity_impl!(PointeeId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayId(u32);
entity_impl!(ArrayId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(u32);
entity_impl!(RecordId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SignatureId(u32);
entity_impl!(SignatureId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub element: Type,
    pub length: Option<u64>,
    /// Kept so that no query walks down a chain of arrays.
    pub element_layout: Layout,
    /// The first type down the chain that is not an array.
    pub innermost: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Type,
    pub params: SmallVec<[Type; 6]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub size: u64,
    pub align: Align,
}

impl Layout {
    const EMPTY: Layout = Layout { size: 0, align: Align::BYTE };

    fn self_aligned(size: u64) -> Layout {
        Layout { size, align: Align::of(size) }
    }
}

/// The derived types of one build.
#[derive(Default)]
pub struct Types {
    pointees: Interned<PointeeId, QualType>,
    arrays: Interned<ArrayId, Array>,
    signatures: Interned<SignatureId, Signature>,
    pub records: PrimaryMap<RecordId, Record>,
}

impl Types {
    /// A pointer to `pointee`, which must name its address space.
    pub fn pointer(&mut self, pointee: QualType) -> Type {
        debug_assert!(pointee.quals.space.is_some());
        Type::Pointer(self.pointees.intern(pointee))
    }

    pub fn pipe(&mut self, packet: Type, access: Access) -> Type {
        Type::Pipe(self.pointees.intern(packet.into()), access)
    }

    /// An array of a complete type, or none if it would be too large.
    pub fn array(&mut self, element: Type, length: Option<u64>) -> Option<Type> {
        let element_layout = self.layout(element);
        let size = element_layout.size.max(1).checked_mul(length.unwrap_or(0))?;
        let array = Array { element, length, element_layout, innermost: self.innermost(element) };
        (size <= MAX_OBJECT_SIZE).then(|| Type::Array(self.arrays.intern(array)))
    }

    pub fn signature(&mut self, signature: Signature) -> SignatureId {
        self.signatures.intern(signature)
    }

    /// What `ty` points to, if it is a pointer.
    pub fn pointee(&self, ty: Type) -> Option<QualType> {
        if let Type::Pointer(id) = ty { Some(self[id]) } else { None }
    }

    /// What is left of `ty` without any array dimensions.
    pub fn innermost(&self, ty: Type) -> Type {
        if let Type::Array(id) = ty { self[id].innermost } else { ty }
    }

    /// Whether objects of this type can exist.
    pub fn is_complete(&self, ty: Type) -> bool {
        match ty {
            Type::Void | Type::Function(_) => false,
            Type::Array(id) => self[id].length.is_some(),
            Type::Record(id) => self[id].is_complete,
            _ => true,
        }
    }

    /// Incomplete types have no size, but for `void`, which has a byte as in GNU C.
    pub fn layout(&self, ty: Type) -> Layout {
        match ty {
            Type::Error | Type::Void | Type::Function(_) => Layout::self_aligned(1),
            Type::Scalar(scalar) | Type::Atomic(scalar) => Layout::self_aligned(scalar.size()),
            Type::Vector(element, lanes) => {
                Layout::self_aligned(element.size() * u64::from(lanes.next_power_of_two()))
            }
            Type::Array(id) => {
                let Array { element_layout, length, .. } = self[id];
                Layout { size: element_layout.size * length.unwrap_or(0), ..element_layout }
            }
            Type::Record(id) => self[id].layout,
            // A dimension count, then an offset, a global size and a local size of three each.
            Type::NdRange => Layout { size: 80, align: Align::of(8) },
            _ => Layout::self_aligned(8),
        }
    }

    pub fn size(&self, ty: Type) -> u64 {
        self.layout(ty).size
    }

    pub fn align(&self, ty: QualType) -> Align {
        ty.quals.align.unwrap_or_else(|| self.layout(ty.ty).align)
    }
}

macro_rules! index_types {
    ($($id:ty => $output:ty, $($field:ident).+;)*) => {$(
        impl std::ops::Index<$id> for Types {
            type Output = $output;

            fn index(&self, id: $id) -> &$output {
                &self.$($field).+[id]
            }
        }
    )*};
}

index_types! {
    PointeeId => QualType, pointees.values;
    ArrayId => Array, arrays.values;
    SignatureId => Signature, signatures.values;
    RecordId => Record, records;
}

struct Interned<K: EntityRef, V> {
    values: PrimaryMap<K, V>,
    ids: FxHashMap<V, K>,
}

impl<K: EntityRef, V> Default for Interned<K, V> {
    fn default() -> Self {
        Interned { values: PrimaryMap::new(), ids: FxHashMap::default() }
    }
}

impl<K: EntityRef, V: Clone + Eq + Hash> Interned<K, V> {
    fn intern(&mut self, value: V) -> K {
        *self.ids.entry(value).or_insert_with_key(|value| self.values.push(value.clone()))
    }
}
