//! The table of built-in functions, and the words that it is written in.
//!
//! A row reads `names: types of T, signatures, recipe, accuracy;`.

macro_rules! rows {
    ($(
        $($name:ident)|+: $types:expr, $(fn($($param:expr),*) -> $result:ident)|+, $recipe:expr
        $(, $accuracy:expr)?;
    )*) => {
        &[$(Row {
            names: &[$(stringify!($name)),+],
            types: $types,
            signatures: &[$(Signature { params: &[$($param),*], result: $result }),+],
            recipe: $recipe,
            accuracy: [$($accuracy,)? Other][0],
        }),*]
    };
}

mod arithmetic;
mod execution;
mod memory;

use spirv::{Capability, Op, OpenclStd100Op as Cl};

use super::Accuracy::{Exact, Other, Ulp};
use super::lower::Recipe;
use super::pattern::Pattern::{self, *};
use super::pattern::{Qualifier, Signature, TypeSet};
use super::{Needs, Row, Section};
use crate::options::Version;
use crate::types::Scalar::{
    self, Char, Double, Float, Half, Int, Long, Short, UChar, UInt, ULong, UShort,
};
use crate::types::{Space, Type};

pub(super) fn sections() -> impl Iterator<Item = &'static Section> {
    [execution::SECTIONS, arithmetic::SECTIONS, memory::SECTIONS].into_iter().flatten()
}

const fn section(needs: Needs, rows: &'static [Row]) -> Section {
    Section { needs, capabilities: &[], spirv_extension: None, rows }
}

impl Section {
    const fn declaring(self, capabilities: &'static [Capability]) -> Section {
        Section { capabilities, ..self }
    }

    const fn extending(self, extension: &'static str) -> Section {
        Section { spirv_extension: Some(extension), ..self }
    }
}

const fn scalars(elements: &'static [Scalar]) -> TypeSet {
    TypeSet { elements, lanes: &[1] }
}

const fn any_width(elements: &'static [Scalar]) -> TypeSet {
    TypeSet { elements, lanes: &[1, 2, 3, 4, 8, 16] }
}

/// For a row that does not mention `T`.
const FIXED: TypeSet = scalars(&[Int]);
const FLOATS: TypeSet = any_width(&[Float, Double, Half]);
const INTEGERS: TypeSet = any_width(&[Int, UInt, Long, ULong, Char, UChar, Short, UShort]);
const NUMBERS: TypeSet = any_width(&Scalar::ELEMENTS);
const SCALARS: TypeSet = scalars(&Scalar::ELEMENTS);

const VOID: Pattern = Is(Type::Void);
const BOOL: Pattern = Is(Type::BOOL);
const INT: Pattern = Is(Type::INT);
const UINT: Pattern = Is(Type::UINT);
const SIZE: Pattern = Is(Type::SIZE_T);
const FLAGS: Pattern = UINT;
const ORDER: Pattern = UINT;
const SCOPE: Pattern = UINT;

/// A pointer that is read through.
const fn input(pointee: &'static Pattern) -> Pattern {
    use Space::*;
    Pointer(pointee, &[Private, Global, Local, Constant, Generic], Qualifier::Const)
}

/// A pointer that is written through.
const fn output(pointee: &'static Pattern) -> Pattern {
    use Space::*;
    Pointer(pointee, &[Private, Global, Local, Generic], Qualifier::None)
}
