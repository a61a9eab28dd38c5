//! Chooses among a function's overloads by the rules of C++, as clang does.

use smallvec::SmallVec;

use super::pattern::{Binding, Pattern, Signature};
use super::{Family, Lowering};
use crate::types::{QualType, Rank, Scalar, Type, Types, is_better};

/// An argument, after arrays have decayed to pointers.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub ty: Type,
    /// Whether it is a null pointer constant.
    pub is_null: bool,
}

#[derive(Clone, Debug)]
pub struct Overload {
    pub result: Type,
    pub params: SmallVec<[Type; 6]>,
    pub lowering: Lowering,
}

/// Why no overload was chosen.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// Whether several suit equally well, rather than none.
    pub ambiguous: bool,
    /// Those that tie, or else all, in words.
    pub candidates: Vec<String>,
}

struct Candidate {
    overload: Overload,
    ranks: SmallVec<[Rank; 6]>,
}

impl Candidate {
    /// Whether `other` is no reason to reject this one.
    fn holds_against(&self, other: &Candidate) -> bool {
        self.overload.params == other.overload.params || is_better(&self.ranks, &other.ranks)
    }
}

pub fn resolve(
    family: Family,
    arguments: &[Argument],
    types: &mut Types,
) -> Result<Overload, Mismatch> {
    // The viable overloads that no other beats.
    let mut best: SmallVec<[Candidate; 2]> = SmallVec::new();
    for signature in family.row.signatures.iter().filter(|it| it.params.len() == arguments.len()) {
        for (element, lanes) in family.row.types.iter() {
            let binding = Binding { element, lanes, variant: family.variant, arguments };
            let Some(candidate) = viable(family, signature, &binding, types) else { continue };
            if candidate.ranks.iter().all(|&rank| rank == Rank::Exact) {
                return Ok(candidate.overload);
            }
            if !best.iter().any(|known| known.holds_against(&candidate)) {
                best.retain(|known| !candidate.holds_against(known));
                best.push(candidate);
            }
        }
    }
    match &best[..] {
        [only] => Ok(only.overload.clone()),
        [] => Err(Mismatch { ambiguous: false, candidates: describe(family) }),
        tied => {
            let spell = |Candidate { overload, .. }: &Candidate| {
                let params = overload.params.iter().map(|&param| types.name(param));
                prototype(types.name(overload.result), params)
            };
            Err(Mismatch { ambiguous: true, candidates: tied.iter().map(spell).collect() })
        }
    }
}

fn viable(
    family: Family,
    signature: &Signature,
    binding: &Binding<'_>,
    types: &mut Types,
) -> Option<Candidate> {
    let (mut params, mut ranks) = (SmallVec::new(), SmallVec::new());
    for (&pattern, &argument) in signature.params.iter().zip(binding.arguments) {
        let param = binding.instantiate(pattern, argument.ty, types)?;
        ranks.push(rank(argument, param, types)?);
        params.push(param);
    }
    let result = binding.instantiate(signature.result, Type::Void, types)?;
    let lowering = Lowering { family, element: binding.element };
    Some(Candidate { overload: Overload { result, params, lowering }, ranks })
}

fn rank(argument: Argument, param: Type, types: &Types) -> Option<Rank> {
    if argument.is_null && (param.is_pointer() || param.is_handle()) {
        return Some(Rank::Conversion);
    }
    let rank = types.rank(argument.ty, param)?;
    // A dropped qualifier earns a warning, but the pointee still says which overload is meant.
    let pointees = types.pointee(argument.ty).zip(types.pointee(param));
    let is_meant = |(from, to): (QualType, QualType)| {
        from.ty == to.ty || (from.ty, to.ty) == (Type::Scalar(Scalar::SChar), Type::CHAR)
    };
    Some(if pointees.is_some_and(is_meant) { Rank::Exact } else { rank })
}

fn describe(Family { row, .. }: Family) -> Vec<String> {
    let spell = |signature: &Signature| {
        let text = prototype(
            signature.result.to_string(),
            signature.params.iter().map(Pattern::to_string),
        );
        if text.contains('T') { format!("{text}, where T is {}", row.types) } else { text }
    };
    row.signatures.iter().map(spell).collect()
}

fn prototype(result: String, params: impl Iterator<Item = String>) -> String {
    format!("({}) -> {result}", params.collect::<Vec<_>>().join(", "))
}
