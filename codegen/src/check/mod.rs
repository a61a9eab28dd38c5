//! Checked mode: makes a kernel test what it does as it runs.

/// The kinds of fault that a kernel is compiled to look for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks {
    pub bounds: bool,
    pub races: bool,
    pub uninit: bool,
    pub barriers: bool,
}

impl Checks {
    pub const ALL: Self = Self { bounds: true, races: true, uninit: true, barriers: true };

    /// Reads a list of names with commas between them, where `all` stands for every one.
    pub fn parse(list: &str) -> Option<Self> {
        list.split(',').try_fold(Self::default(), |checks, name| {
            Some(match name.trim() {
                "all" => Self::ALL,
                "bounds" => Self { bounds: true, ..checks },
                "races" => Self { races: true, ..checks },
                "uninit" => Self { uninit: true, ..checks },
                "barriers" => Self { barriers: true, ..checks },
                _ => return None,
            })
        })
    }

    pub fn any(self) -> bool {
        self != Self::default()
    }
}
