//! The kinds of warning, and what options and pragmas make of each.

macro_rules! warnings {
    ($($variant:ident: $($name:literal)|+;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Warning {
            $($variant,)*
        }

        /// For each warning, the names by which clang's `-W` options reach it.
        const NAMES: &[&[&str]] = &[$(&[$($name),+],)*];
    };
}

warnings! {
    Directive: "#warnings" | "cpp";
    DiscardedQualifier: "incompatible-pointer-types-discards-qualifiers"
        | "incompatible-pointer-types";
    DistinctPointers: "compare-distinct-pointer-types" | "pointer-type-mismatch";
    ExcessInitializers: "excess-initializers";
    IgnoredPragma: "ignored-pragmas" | "pragmas";
    ImplicitInt: "implicit-int" | "implicit";
    IncompatiblePointer: "incompatible-pointer-types" | "pointer-sign";
    IntConversion: "int-conversion" | "conversion";
    MacroRedefined: "macro-redefined" | "builtin-macro-redefined";
    PointerAndInteger: "pointer-integer-compare" | "conditional-type-mismatch";
    PragmaMessage: "#pragma-messages";
    ReturnType: "return-type";
    UnknownAttribute: "unknown-attributes" | "attributes";
}

impl Warning {
    pub fn is_error_in_later_clang(self) -> bool {
        matches!(self, Self::ImplicitInt | Self::IncompatiblePointer | Self::IntConversion)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// A warning, unless there is `-Werror`.
    #[default]
    Usual,
    Ignored,
    Warning,
    Error,
}

/// What becomes of each warning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Warnings {
    /// `-w`, which wins over everything else.
    are_hidden: bool,
    are_errors: bool,
    levels: [Level; NAMES.len()],
}

impl Warnings {
    /// Applies `option` if it is about warnings. Those that Gantry never gives need no setting.
    pub fn apply(&mut self, option: &str) -> bool {
        match option.strip_prefix("-W") {
            None if option == "-w" => self.are_hidden = true,
            None => return false,
            // `-Wp,-DX` and its kind pass options to other programs.
            Some(name) if name.contains(',') => return false,
            Some("error") => self.are_errors = true,
            Some("no-error") => self.are_errors = false,
            Some(name) => {
                let prefixes = [
                    ("error=", Level::Error),
                    ("no-error=", Level::Warning),
                    ("no-", Level::Ignored),
                ];
                let (name, level) = (prefixes.into_iter())
                    .find_map(|(prefix, level)| Some((name.strip_prefix(prefix)?, level)))
                    .unwrap_or((name, Level::Usual));
                self.set(name, level);
            }
        }
        true
    }

    pub fn set(&mut self, name: &str, level: Level) {
        for (names, current) in NAMES.iter().zip(&mut self.levels) {
            if name == "everything" || names.contains(&name) {
                *current = level;
            }
        }
    }

    /// Never `Level::Usual`.
    pub fn level(&self, warning: Warning) -> Level {
        match self.levels[warning as usize] {
            _ if self.are_hidden => Level::Ignored,
            Level::Usual if self.are_errors && warning != Warning::PragmaMessage => Level::Error,
            Level::Usual => Level::Warning,
            level => level,
        }
    }
}

/// Whether `-Wname` reaches any warning.
pub fn is_known(name: &str) -> bool {
    NAMES.iter().any(|names| names.contains(&name))
}
