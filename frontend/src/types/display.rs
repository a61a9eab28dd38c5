//! Types as users write them.

use std::fmt;

use super::{Access, ImageKind, QualType, Qualifiers, RecordKind, Space, Type, Types};

/// How many pointers, arrays and parameter lists deep a name goes before it is cut short.
const MAX_SHOWN_DEPTH: usize = 12;

impl Types {
    pub fn name(&self, ty: impl Into<QualType>) -> String {
        self.spell(ty.into(), String::new(), MAX_SHOWN_DEPTH)
    }

    /// C declarations read from the inside out: `declarator` is what has been spelled so far.
    fn spell(&self, QualType { ty, quals }: QualType, declarator: String, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1) else { return format!("... {declarator}") };
        let bracketed = || match declarator.starts_with(['*', '^']) {
            true => format!("({declarator})"),
            false => declarator.clone(),
        };
        let base = match ty {
            Type::Pointer(id) => {
                let declarator = format!("*{quals}{declarator}");
                return self.spell(self[id], declarator.trim_end().into(), depth);
            }
            Type::Block(id) => {
                return self.spell(Type::Function(id).into(), format!("^{declarator}"), depth);
            }
            Type::Array(id) => {
                let length = self[id].length.map(|length| length.to_string()).unwrap_or_default();
                let element = QualType { ty: self[id].element, quals };
                return self.spell(element, format!("{}[{length}]", bracketed()), depth);
            }
            Type::Function(id) => {
                let spell = |&param: &Type| self.spell(param.into(), String::new(), depth / 2);
                let params: Vec<_> = self[id].params.iter().map(spell).collect();
                let declarator = format!("{}({})", bracketed(), params.join(", "));
                return self.spell(self[id].result.into(), declarator, depth);
            }
            Type::Error => "<error>".into(),
            Type::Void => "void".into(),
            Type::Scalar(scalar) => scalar.name().into(),
            Type::Vector(element, lanes) => format!("{}{lanes}", element.name()),
            Type::Atomic(scalar) => format!("atomic_{}", scalar.name()),
            Type::Record(id) if self[id].name.is_empty() => format!("anonymous {}", self[id].kind),
            Type::Record(id) => self[id].name.clone(),
            Type::Image(kind, access) => format!("{access} {}", kind.name()),
            Type::Pipe(id, access) => {
                format!("{access} pipe {}", self.spell(self[id], String::new(), depth))
            }
            Type::Sampler => "sampler_t".into(),
            Type::Event => "event_t".into(),
            Type::ClkEvent => "clk_event_t".into(),
            Type::Queue => "queue_t".into(),
            Type::ReserveId => "reserve_id_t".into(),
            Type::NdRange => "ndrange_t".into(),
        };
        let gap = if declarator.is_empty() || declarator.starts_with('[') { "" } else { " " };
        format!("{quals}{base}{gap}{declarator}")
    }
}

impl ImageKind {
    pub const ALL: [ImageKind; 8] = {
        use ImageKind::*;
        [D1, D1Array, D1Buffer, D2, D2Array, D2Depth, D2ArrayDepth, D3]
    };

    pub fn name(self) -> &'static str {
        match self {
            ImageKind::D1 => "image1d_t",
            ImageKind::D1Array => "image1d_array_t",
            ImageKind::D1Buffer => "image1d_buffer_t",
            ImageKind::D2 => "image2d_t",
            ImageKind::D2Array => "image2d_array_t",
            ImageKind::D2Depth => "image2d_depth_t",
            ImageKind::D2ArrayDepth => "image2d_array_depth_t",
            ImageKind::D3 => "image3d_t",
        }
    }
}

/// Each qualifier is followed by a space.
impl fmt::Display for Qualifiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(space) = self.space {
            write!(f, "{space} ")?;
        }
        [
            (self.is_const, "const "),
            (self.is_volatile, "volatile "),
            (self.is_restrict, "restrict "),
        ]
        .into_iter()
        .filter(|&(present, _)| present)
        .try_for_each(|(_, word)| f.write_str(word))
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Space::Private => "private",
            Space::Global => "global",
            Space::Constant => "constant",
            Space::Local => "local",
            Space::Generic => "generic",
        })
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Access::ReadOnly => "read_only",
            Access::WriteOnly => "write_only",
            Access::ReadWrite => "read_write",
        })
    }
}

impl fmt::Display for RecordKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            RecordKind::Struct => "struct",
            RecordKind::Union => "union",
            RecordKind::Closure => "block",
        })
    }
}
