//! The words for each remark, and what to change.

use std::collections::BTreeSet;

use gantry_codegen::Reason;
use gantry_codegen::explain::{AccessForm, Direction, Explanation, Line, Remark};

use crate::table::count;

pub struct Note {
    pub text: String,
    pub advice: Option<&'static str>,
}

const STRIDED: &str = "let neighbouring work-items touch neighbouring elements: swap the indices, or \
                       keep an array for each field in place of an array of structs";
const INDEXED: &str = "where the order of the data is yours to choose, make the index the work-item's \
                       id plus something that its neighbours share";
const BRANCH: &str = "this costs little if neighbouring work-items mostly agree; if they do not, \
                      group the work by the way it goes";
const LOOP: &str = "give neighbouring work-items about the same number of trips";
const ATOMIC: &str = "sum in a private variable or in local memory first, and make one atomic \
                      operation of that";
const CALL: &str = "lanes call a function together unless it works on whole vectors or branches \
                    in very many ways";
const PRINTF: &str = "take printf out before you measure";
const BARRIER: &str = "what is computed after the barrier, or is the same in the whole group, is \
                       not kept for each work-item";
const FEW_ITEMS: &str = "launch at least 8 work-items along one dimension, and as many in a group";

/// The notes on one line. Accesses of one kind share one.
pub fn notes(remarks: &BTreeSet<Remark>, line: Line, explanation: &Explanation) -> Vec<Note> {
    let kind = |remark: &Remark| match *remark {
        Remark::Access { form, direction, .. } => Some((form, direction)),
        _ => None,
    };
    let remarks = Vec::from_iter(remarks);
    let groups = remarks.chunk_by(|a, b| kind(a).is_some() && kind(a) == kind(b));
    groups.map(|group| note(group, line, explanation)).collect()
}

fn note(group: &[&Remark], line: Line, explanation: &Explanation) -> Note {
    let (text, advice) = match group[0] {
        Remark::OneAtATime(reason) => {
            let advice = (*reason == Reason::FewItems).then_some(FEW_ITEMS);
            (format!("one work-item at a time: {}", why(*reason)), advice)
        }
        Remark::LoopInLanes => ("vectorised loop: its trips are in the lanes".into(), None),
        Remark::Access { form, direction, .. } => access(*form, *direction, &objects(group)),
        Remark::Settled => {
            ("tested once for a run of work-items, which then need no mask".into(), None)
        }
        Remark::Blended => {
            ("no branch: both sides are computed, and each lane picks one".into(), None)
        }
        Remark::DivergentBranch => (
            "divergent branch: each side runs under a mask, unless no lane takes it".into(),
            Some(BRANCH),
        ),
        Remark::DivergentLoop => {
            ("divergent loop: it runs until the last lane is done".into(), Some(LOOP))
        }
        Remark::SerialAtomic => ("atomic operation, one lane at a time".into(), Some(ATOMIC)),
        Remark::CombinedAtomic => ("atomic operation, one for all lanes together".into(), None),
        Remark::VectorCall(name) => (format!("`{name}` is called once for all lanes"), None),
        Remark::SerialCall(Some(name)) => {
            (format!("`{name}` is called one lane at a time"), Some(CALL))
        }
        Remark::SerialCall(None) => {
            ("the driver is called one lane at a time".into(), Some(PRINTF))
        }
        Remark::Barrier { values: 0, .. } => ("barrier: no value is kept across it".into(), None),
        Remark::Barrier { values, bytes, from } => {
            let name = |other: &Line| match other.file == line.file {
                true => format!("line {}", other.number),
                false => format!("{}:{}", explanation.files[other.file], other.number),
            };
            let origins = from.iter().map(name).collect::<Vec<_>>().join(", ");
            let origins = if from.is_empty() { origins } else { format!(", from {origins}") };
            let values = count(*values, "value");
            (
                format!(
                    "barrier: {values} kept across it, {bytes} bytes for each work-item{origins}"
                ),
                Some(BARRIER),
            )
        }
    };
    Note { text, advice }
}

/// Why no more work-items run side by side.
pub fn why(reason: Reason) -> &'static str {
    match reason {
        Reason::Asked => "GANTRY_STYLE says so",
        Reason::SubGroup => "a sub-group runs together, and alone",
        Reason::FewItems => "too few are neighbours to fill more lanes",
        Reason::Waiting => "a loop may be waiting for another work-item",
        Reason::Branches => "work-items can branch apart in too many ways",
        Reason::SourceVectors => "the kernel's own vectors fill the registers",
        Reason::InnerLoops => "its inner loops are expected to use the lanes better",
        Reason::Cost => "lanes are expected to be slower, if used as the notes here and below say",
        Reason::Size => "more would make the code too large",
        Reason::Spills => "more would not fit the registers",
        Reason::Divergence => "more would leave lanes idle where work-items diverge",
        Reason::Enough => "more are not expected to be faster",
    }
}

fn objects(group: &[&Remark]) -> String {
    let name = |remark: &&Remark| match remark {
        Remark::Access { object: Some(name), .. } => format!("`{name}`"),
        _ => "memory".into(),
    };
    group.iter().map(name).collect::<Vec<_>>().join(", ")
}

fn access(form: AccessForm, direction: Direction, objects: &str) -> (String, Option<&'static str>) {
    let (verb, spread, way) = match direction {
        Direction::Load => ("load", "gather", "from"),
        Direction::Store => ("store", "scatter", "to"),
    };
    let [plain, scattered] = [verb, spread].map(|verb| format!("{verb} {way} {objects}"));
    match form {
        AccessForm::Uniform => (format!("uniform {plain}: one for all lanes"), None),
        AccessForm::Contiguous => (format!("contiguous {plain}"), None),
        AccessForm::Tested => (
            format!("{plain}: a single one where a test at run time allows, or else a {spread}"),
            None,
        ),
        AccessForm::Records => {
            (format!("{plain}: a few elements for each lane, shuffled into place"), None)
        }
        AccessForm::Scattered { stride: Some(stride) } => {
            (format!("{scattered}: lanes are {} bytes apart", stride.unsigned_abs()), Some(STRIDED))
        }
        AccessForm::Scattered { stride: None } => {
            (format!("{scattered}: each lane has its own index"), Some(INDEXED))
        }
    }
}
