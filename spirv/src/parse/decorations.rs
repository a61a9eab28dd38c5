//! The decorations that affect meaning or speed. The rest are ignored.

use gantry_ir::{Result, Wrap};
use spirv::{BuiltIn, Decoration, FPRoundingMode, FunctionParameterAttribute, LinkageType};

use super::{Id, Instruction};

/// The largest alignment that is honoured: that of a page.
const MAX_ALIGNMENT: u32 = 4096;

#[derive(Clone, Copy, Default)]
pub struct Decorations {
    pub wrap: Wrap,
    pub rounding: Option<FPRoundingMode>,
    pub saturates: bool,
    pub never_fuses: bool,
    pub is_packed: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub is_read_only: bool,
    pub is_by_value: bool,
    pub alignment: Option<u32>,
    /// The constant that holds the alignment.
    pub alignment_id: Option<Id>,
    pub built_in: Option<BuiltIn>,
    pub spec_id: Option<u32>,
}

/// The name by which modules share a function or variable.
pub struct Linkage {
    pub name: String,
    pub kind: LinkageType,
}

impl Linkage {
    /// `inst` starts at the name.
    pub fn parse(inst: Instruction<'_>) -> Result<Self> {
        let (name, rest) = inst.string(0)?;
        Ok(Self { name, kind: rest.enumerant(0, LinkageType::from_u32)? })
    }
}

/// LLVM's own back end writes 128 as if it were a signed byte.
pub fn checked_alignment(bytes: u64) -> Result<u32> {
    let bytes = if bytes == u64::from(-128_i32 as u32) { 128 } else { bytes };
    if !bytes.is_power_of_two() {
        return Err(invalid!("an alignment of {bytes} is not a power of two"));
    }
    Ok(bytes.min(MAX_ALIGNMENT.into()) as u32)
}

impl Decorations {
    /// `inst` starts at the decoration's own operands.
    pub fn add(&mut self, decoration: Decoration, inst: Instruction<'_>) -> Result<()> {
        match decoration {
            Decoration::NoSignedWrap => self.wrap.no_signed = true,
            Decoration::NoUnsignedWrap => self.wrap.no_unsigned = true,
            Decoration::SaturatedConversion => self.saturates = true,
            Decoration::NoContraction => self.never_fuses = true,
            Decoration::CPacked => self.is_packed = true,
            Decoration::Volatile => self.is_volatile = true,
            Decoration::Constant => self.is_read_only = true,
            Decoration::Restrict => self.is_restrict = true,
            Decoration::SpecId => self.spec_id = Some(inst.word(0)?),
            Decoration::AlignmentId => self.alignment_id = Some(inst.word(0)?),
            Decoration::Alignment => {
                self.alignment = Some(checked_alignment(inst.word(0)?.into())?);
            }
            Decoration::BuiltIn => self.built_in = Some(inst.enumerant(0, BuiltIn::from_u32)?),
            Decoration::FPRoundingMode => {
                self.rounding = Some(inst.enumerant(0, FPRoundingMode::from_u32)?);
            }
            Decoration::FuncParamAttr => {
                match inst.enumerant(0, FunctionParameterAttribute::from_u32)? {
                    FunctionParameterAttribute::ByVal => self.is_by_value = true,
                    FunctionParameterAttribute::NoAlias => self.is_restrict = true,
                    FunctionParameterAttribute::NoWrite => self.is_read_only = true,
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes on those of a decoration group.
    pub fn join(&mut self, group: Self) {
        self.wrap.no_signed |= group.wrap.no_signed;
        self.wrap.no_unsigned |= group.wrap.no_unsigned;
        self.saturates |= group.saturates;
        self.never_fuses |= group.never_fuses;
        self.is_packed |= group.is_packed;
        self.is_volatile |= group.is_volatile;
        self.is_restrict |= group.is_restrict;
        self.is_read_only |= group.is_read_only;
        self.is_by_value |= group.is_by_value;
        self.rounding = self.rounding.or(group.rounding);
        self.alignment = self.alignment.or(group.alignment);
        self.alignment_id = self.alignment_id.or(group.alignment_id);
        self.built_in = self.built_in.or(group.built_in);
        self.spec_id = self.spec_id.or(group.spec_id);
    }
}
