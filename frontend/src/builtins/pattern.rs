//! The notation of the table's signatures, and the types that it stands for in one call.

use std::fmt::{self, Display, Formatter};

use super::name::Variant;
use super::overload::Argument;
use crate::types::{Access, ImageKind, Scalar, Space, Type, Types};

/// Every combination of some elements and some numbers of lanes.
#[derive(Clone, Copy, Debug)]
pub(super) struct TypeSet {
    pub elements: &'static [Scalar],
    pub lanes: &'static [u8],
}

impl TypeSet {
    pub fn iter(self) -> impl Iterator<Item = (Scalar, u8)> {
        self.lanes.iter().flat_map(move |&lanes| self.elements.iter().map(move |&it| (it, lanes)))
    }
}

#[derive(Debug)]
pub(super) struct Signature {
    pub params: &'static [Pattern],
    pub result: Pattern,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Pattern {
    Is(Type),
    T,
    /// The element of `T`.
    Lane,
    /// As many lanes as `T` has, of this element.
    Of(Scalar),
    /// Integers as wide as the lanes of `T`.
    Signed,
    Unsigned,
    /// Integers twice as wide.
    Wide,
    /// Floats as wide.
    Floating,
    /// What comparing two `T` gives.
    Truth,
    /// The lanes that the name says, of the element of `T`.
    LaneN,
    /// The element and lanes that the name says.
    Named,
    /// The last argument of a shuffle, which may have any number of lanes, and the result.
    Mask,
    Shuffled,
    Atomic,
    /// A pointer into whichever of the spaces its argument points to, or else the first.
    Pointer(&'static Pattern, &'static [Space], Qualifier),
    /// What the first argument points to, in this space.
    PointeeIn(Space),
    /// The first argument, if it is an image of one of these kinds and accesses.
    Image(&'static [ImageKind], &'static [Access]),
    /// A position in that image, a pixel of it, and its size.
    Coordinate(Scalar),
    Pixel(Scalar),
    Extent,
    /// A step along each of its dimensions.
    Gradient,
    /// The first argument, if it is a pipe with one of these accesses.
    Pipe(&'static [Access]),
    Packet,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Qualifier {
    None,
    Const,
    Volatile,
}

/// One choice of `T` for one call.
pub(super) struct Binding<'a> {
    pub element: Scalar,
    pub lanes: u8,
    pub variant: Variant,
    pub arguments: &'a [Argument],
}

impl Binding<'_> {
    /// The type that `pattern` stands for, as a parameter that receives a `given`; none if the
    /// arguments do not have the shape that the pattern needs.
    pub fn instantiate(&self, pattern: Pattern, given: Type, types: &mut Types) -> Option<Type> {
        let Binding { element, lanes, variant, arguments } = *self;
        let first = arguments.first().map_or(Type::Void, |argument| argument.ty);
        let image = || if let Type::Image(kind, _) = first { Some(kind) } else { None };
        let mask_lanes =
            || Some(arguments.last()?.ty.lanes()).filter(|lanes| matches!(lanes, 2 | 4 | 8 | 16));
        let like_t = |element| Type::numeric(element, lanes);
        let sized = |size, like: fn(Scalar) -> bool| {
            Scalar::ELEMENTS.into_iter().find(|&it| it.size() == size && like(it)).map(like_t)
        };
        Some(match pattern {
            Pattern::Is(ty) => ty,
            Pattern::T => like_t(element),
            Pattern::Lane => Type::Scalar(element),
            Pattern::Of(element) => like_t(element),
            Pattern::Truth if lanes == 1 => Type::INT,
            Pattern::Signed | Pattern::Truth => like_t(element.signed()),
            Pattern::Unsigned => like_t(element.unsigned()),
            Pattern::Wide if element.is_signed() => sized(2 * element.size(), Scalar::is_signed)?,
            Pattern::Wide => like_t(Scalar::unsigned_of_size(2 * element.size())),
            Pattern::Floating => sized(element.size(), Scalar::is_float)?,
            Pattern::LaneN => Type::numeric(element, variant.lanes),
            Pattern::Named => Type::numeric(variant.element, variant.lanes),
            Pattern::Mask => Type::Vector(element.unsigned(), mask_lanes()?),
            Pattern::Shuffled => Type::Vector(element, mask_lanes()?),
            Pattern::Atomic => Type::Atomic(element),
            Pattern::Pointer(&pointee, spaces, qualifier) => {
                let space =
                    types.pointee(given).map(|it| it.space()).filter(|it| spaces.contains(it));
                let pointee = self.instantiate(pointee, Type::Void, types)?;
                let mut pointee = pointee.in_space(space.unwrap_or(spaces[0]));
                pointee.quals.is_const = qualifier == Qualifier::Const;
                pointee.quals.is_volatile = qualifier == Qualifier::Volatile;
                types.pointer(pointee)
            }
            Pattern::PointeeIn(space) => {
                let mut pointee = types.pointee(first)?;
                pointee.quals.space = Some(space);
                types.pointer(pointee)
            }
            Pattern::Image(kinds, accesses) => match first {
                Type::Image(kind, access)
                    if kinds.contains(&kind) && accesses.contains(&access) =>
                {
                    first
                }
                _ => return None,
            },
            Pattern::Coordinate(element) => {
                Type::numeric(element, axes(image()?).next_power_of_two())
            }
            Pattern::Gradient => {
                Type::numeric(Scalar::Float, dimensions(image()?).next_power_of_two())
            }
            Pattern::Pixel(element) if is_depth(image()?) => {
                (element == Scalar::Float).then_some(Type::FLOAT)?
            }
            Pattern::Pixel(element) => Type::Vector(element, 4),
            Pattern::Extent => {
                Type::Vector(Scalar::Int, if image()? == ImageKind::D3 { 4 } else { 2 })
            }
            Pattern::Pipe(accesses) => {
                matches!(first, Type::Pipe(_, access) if accesses.contains(&access))
                    .then_some(first)?
            }
            Pattern::Packet => {
                let Type::Pipe(packet, _) = first else { return None };
                types[packet].ty
            }
        })
    }
}

/// How many numbers locate a pixel, counting the index into an array.
pub(super) fn axes(kind: ImageKind) -> u8 {
    match kind {
        ImageKind::D1 | ImageKind::D1Buffer => 1,
        ImageKind::D1Array | ImageKind::D2 | ImageKind::D2Depth => 2,
        ImageKind::D2Array | ImageKind::D2ArrayDepth | ImageKind::D3 => 3,
    }
}

pub(super) fn dimensions(kind: ImageKind) -> u8 {
    let is_array =
        matches!(kind, ImageKind::D1Array | ImageKind::D2Array | ImageKind::D2ArrayDepth);
    axes(kind) - u8::from(is_array)
}

fn is_depth(kind: ImageKind) -> bool {
    matches!(kind, ImageKind::D2Depth | ImageKind::D2ArrayDepth)
}

fn alternatives<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join("|")
}

/// For the candidates of a failed call. `n` is the number of lanes in `T`.
impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let text = match *self {
            Pattern::Is(ty) => &Types::default().name(ty),
            Pattern::T => "T",
            Pattern::Lane => "element of T",
            Pattern::Of(element) => &format!("{}n", element.name()),
            Pattern::Signed | Pattern::Truth => "signed integer T",
            Pattern::Unsigned => "unsigned integer T",
            Pattern::Wide => "T of twice the width",
            Pattern::Floating => "floating T",
            Pattern::LaneN => "T with the named lanes",
            Pattern::Named => "the named type",
            Pattern::Mask => "unsigned vector with elements as wide as T's",
            Pattern::Shuffled => "T with the mask's lanes",
            Pattern::Atomic => "atomic_T",
            Pattern::Pointer(pointee, spaces, qualifier) => {
                let constness = if qualifier == Qualifier::Const { "const " } else { "" };
                &format!("{} {constness}{pointee} *", alternatives(spaces))
            }
            Pattern::PointeeIn(space) => &format!("{space} pointer"),
            Pattern::Image(kinds, accesses) => &format!(
                "{} {}",
                alternatives(accesses),
                alternatives(kinds.iter().map(|it| it.name()))
            ),
            Pattern::Coordinate(element) => &format!("{} coordinates", element.name()),
            Pattern::Pixel(element) => &format!("{}4", element.name()),
            Pattern::Extent => "int2|int4",
            Pattern::Gradient => "float gradient",
            Pattern::Pipe(accesses) => &format!("{} pipe", alternatives(accesses)),
            Pattern::Packet => "packet",
        };
        f.write_str(text)
    }
}

impl Display for TypeSet {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&alternatives(self.elements.iter().map(|element| element.name())))?;
        if self.lanes == [1] {
            Ok(())
        } else {
            write!(f, " with {} lanes", alternatives(self.lanes))
        }
    }
}
