//! Which checks are made, and in which kernels.

use gantry_abi::monitor;
use wildmatch::WildMatch;

macro_rules! checks {
    ($($variant:ident: $name:literal, $finds:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Check {
            $($variant,)*
        }

        impl Check {
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub fn finds(self) -> &'static str {
                [$($finds),*][self as usize]
            }
        }
    };
}

checks! {
    Bounds: "bounds", "Accesses outside an object, null and misaligned ones, and forbidden ones";
    Races: "races", "Data races on local and global memory";
    Uninit: "uninit", "Reads of memory that nothing wrote";
    Barriers: "barriers", "Barriers that only part of a work-group reaches";
    Maps: "maps", "Memory that is used while it is mapped, or changed while it is not";
    Transfers: "transfers", "Host memory that changes during a non-blocking transfer";
    Order: "order", "Commands that touch the same bytes in no defined order";
    Calls: "calls", "Calls that fail";
    Portability: "portability", "Calls and source that only lenient drivers take";
    Leaks: "leaks", "Objects that are never released";
}

impl Check {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|check| check.name() == name)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    bits: u16,
    /// Whether `leaks` was asked for by its name. Many a sound program leaves its objects to the
    /// end of the process.
    pub forbids_leaks: bool,
}

impl Checks {
    /// The names that stand for several checks.
    pub const GROUPS: [(&str, &[Check]); 3] = {
        let (kernels, host) = Check::ALL.split_at(Check::Maps as usize);
        [("all", &Check::ALL), ("kernels", kernels), ("host", host)]
    };

    /// Reads a list of names with commas between them.
    pub fn parse(list: &str) -> Option<Self> {
        let mut checks = Self::default();
        for name in list.split(',').map(str::trim) {
            let members = match Self::GROUPS.iter().find(|group| group.0 == name) {
                Some(group) => group.1,
                None => &[Check::named(name)?],
            };
            members.iter().for_each(|&check| checks.bits |= 1 << check as u16);
            checks.forbids_leaks |= members == [Check::Leaks];
        }
        Some(checks)
    }

    pub fn syntax() -> String {
        let groups = Self::GROUPS[1..].iter().map(|group| group.0);
        Vec::from_iter(groups.chain(Check::ALL.map(Check::name))).join(", ")
    }

    #[inline]
    pub fn has(self, check: Check) -> bool {
        self.bits >> check as u16 & 1 != 0
    }

    #[inline]
    pub fn any(self) -> bool {
        self.bits != 0
    }

    /// Whether any check needs to know what each command touches, and when.
    #[inline]
    pub fn watch_commands(self) -> bool {
        self.has(Check::Maps) || self.has(Check::Transfers) || self.has(Check::Order)
    }

    pub(super) fn of_kernels(self) -> monitor::Checks {
        monitor::Checks {
            bounds: self.has(Check::Bounds),
            races: self.has(Check::Races),
            uninit: self.has(Check::Uninit),
            barriers: self.has(Check::Barriers),
            footprints: self.has(Check::Maps) || self.has(Check::Order),
        }
    }
}

/// Patterns for the names of kernels. With none, it admits all.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct KernelFilter(Vec<String>);

impl KernelFilter {
    /// `list` has commas between the patterns.
    pub fn new(list: Option<String>) -> Self {
        Self(list.iter().flat_map(|list| list.split(',')).map(|it| it.trim().into()).collect())
    }

    pub fn admits(&self, kernel: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|pattern| WildMatch::new(pattern).matches(kernel))
    }
}
