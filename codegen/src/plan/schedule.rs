//! The plain data of the planner's decisions, and its text.

use std::fmt;
use std::str::FromStr;

/// How tuned code lays a kernel's work over the lanes. All schedules give the same results.
///
/// A field that is `None` is left to the planner. One that is set holds as far as the kernel and
/// the launch allow, so any schedule is valid for any kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Schedule {
    pub lanes: Option<Across>,
    /// The dimension in which the lanes' work-items are neighbours.
    pub axis: Option<u8>,
    /// The size of a register, where the machine has a choice.
    pub bits: Option<u16>,
    /// The registers of lanes that run together in one row.
    pub registers: Option<u8>,
    pub rows: Option<u8>,
    /// Loops down a column go in lockstep, so many trips at a time. Zero is for no lockstep.
    pub strip: Option<u8>,
    /// Whether rows are cut into blocks that fit the cache, where the next row uses the same data.
    pub blocks: Option<bool>,
    /// Whether buffers that are larger than the caches get prefetches and streaming stores.
    pub hints: Option<bool>,
}

/// What the lanes hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Across {
    Items,
    /// The source's own vectors, for several work-items at a time.
    Vectors,
    /// One work-item's own vectors, or the trips of its inner loops.
    Loops,
}

/// Why code runs as many work-items side by side as it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// The schedule said so.
    Asked,
    /// A sub-group must run together, and alone.
    SubGroup,
    /// Too few work-items are neighbours for more.
    FewItems,
    /// A loop may be waiting for another work-item.
    Waiting,
    /// Work-items can part in so many ways that lanes would take too long to compile.
    Branches,
    /// The source's own vectors use the registers better.
    SourceVectors,
    /// The trips of its inner loops do.
    InnerLoops,
    /// Lanes are expected to be slower than none.
    Cost,
    /// More would make the code too large.
    Size,
    /// More would spill.
    Spills,
    /// More would leave lanes idle where work-items diverge.
    Divergence,
    /// More are not expected to be faster.
    Enough,
}

/// Another schedule that is worth timing against the one that was compiled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub schedule: Schedule,
    /// The time that it is expected to run for, and to compile in, as multiples of that one's.
    pub time: f32,
    pub growth: f32,
}

/// The names of whole schedules.
const NAMES: [(&str, &str); 7] = [
    ("estimated", ""),
    ("scalar", "lanes=loops"),
    ("x1", "lanes=items,registers=1,rows=1,strip=0"),
    ("x2", "lanes=items,registers=2,rows=1,strip=0"),
    ("x4", "lanes=items,registers=4,rows=1,strip=0"),
    ("tiled", "lanes=items,rows=4,strip=0"),
    ("lockstep", "strip=4"),
];

/// A field's name and the words for its values, with the way to and from a word's position.
struct Field {
    name: &'static str,
    words: &'static [&'static str],
    get: fn(&Schedule) -> Option<usize>,
    set: fn(&mut Schedule, usize),
}

macro_rules! fields {
    ($($name:ident: $($word:literal = $value:expr),+;)*) => {
        &[$(Field {
            name: stringify!($name),
            words: &[$($word),+],
            get: |schedule| [$($value),+].iter().position(|&it| Some(it) == schedule.$name),
            set: |schedule, index| schedule.$name = Some([$($value),+][index]),
        }),*]
    };
}

const FIELDS: &[Field] = fields! {
    lanes: "items" = Across::Items, "vectors" = Across::Vectors, "loops" = Across::Loops;
    axis: "0" = 0, "1" = 1, "2" = 2;
    bits: "256" = 256, "512" = 512;
    registers: "1" = 1, "2" = 2, "4" = 4, "8" = 8;
    rows: "1" = 1, "2" = 2, "4" = 4;
    strip: "0" = 0, "4" = 4, "32" = 32;
    blocks: "no" = false, "yes" = true;
    hints: "no" = false, "yes" = true;
};

impl Schedule {
    /// Whether `other` has every field that is set here, with the same value.
    pub fn is_met_by(&self, other: &Self) -> bool {
        FIELDS.iter().all(|field| (field.get)(self).is_none_or(|it| (field.get)(other) == Some(it)))
    }

    /// What its text may be, for a message.
    pub fn syntax() -> String {
        let field = |field: &Field| format!("{}={}", field.name, field.words.join("|"));
        let fields: Vec<_> = FIELDS.iter().map(field).collect();
        format!(
            "{}, or a list with commas of {}",
            NAMES.map(|it| it.0).join(", "),
            fields.join(", ")
        )
    }
}

impl FromStr for Schedule {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let text = NAMES.iter().find(|(name, _)| *name == text).map_or(text, |(_, fields)| fields);
        let mut schedule = Self::default();
        for setting in text.split_terminator(',') {
            let (name, word) = setting.trim().split_once('=').ok_or(())?;
            let field = FIELDS.iter().find(|field| field.name == name).ok_or(())?;
            (field.set)(&mut schedule, field.words.iter().position(|&it| it == word).ok_or(())?);
        }
        Ok(schedule)
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let setting = |it: &Field| Some(format!("{}={}", it.name, it.words[(it.get)(self)?]));
        let settings: Vec<_> = FIELDS.iter().filter_map(setting).collect();
        if settings.is_empty() { f.write_str(NAMES[0].0) } else { f.write_str(&settings.join(",")) }
    }
}

impl FromStr for Candidate {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let [schedule, time, growth] = text.split(' ').collect::<Vec<_>>()[..] else {
            return Err(());
        };
        let number = |text: &str| text.parse().map_err(drop);
        Ok(Self { schedule: schedule.parse()?, time: number(time)?, growth: number(growth)? })
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.schedule, self.time, self.growth)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_schedule_has_a_text_that_gives_it_back() {
        let mut all = vec![Schedule::default()];
        for field in FIELDS {
            for (mut schedule, index) in
                all.clone().into_iter().flat_map(|it| (0..field.words.len()).map(move |n| (it, n)))
            {
                (field.set)(&mut schedule, index);
                all.push(schedule);
            }
        }
        for schedule in all {
            let candidate = Candidate { schedule, time: 0.9, growth: 3.0 };
            assert_eq!(candidate.to_string().parse(), Ok(candidate));
        }
    }

    #[test]
    fn names_are_schedules_and_other_words_are_not() {
        assert!(NAMES.iter().all(|(name, _)| name.parse::<Schedule>().is_ok()));
        for text in ["x3", "rows=3", "rows", "row=2", ",", "x2,rows=2"] {
            assert_eq!(text.parse::<Schedule>(), Err(()), "{text}");
        }
    }

    #[test]
    fn open_fields_are_met_by_anything() {
        let [open, wide, narrow] = ["rows=1", "x4", "x1"].map(|it| it.parse::<Schedule>().unwrap());
        assert!(open.is_met_by(&wide) && !wide.is_met_by(&open) && !narrow.is_met_by(&wide));
    }
}
