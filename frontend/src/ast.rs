//! The checked program, as the checker hands it to the emitter.
//!
//! Nothing is implicit here: every load and conversion is a node, the operands of an operator have
//! the types it works on, and constant expressions are already folded. Nodes live in an arena, so
//! no depth of nesting makes dropping them recurse.

use std::cell::Cell;

use cranelift_entity::{PrimaryMap, entity_impl};
use spirv::{Op, OpenclStd100Op};

use crate::builtins::Lowering;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::types::{QualType, Qualifiers, SignatureId, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId);

/// A named label or a case, within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LabelId(u32);
entity_impl!(LabelId);

#[derive(Default)]
pub struct Program<'a> {
    pub functions: PrimaryMap<FunctionId, Function<'a>>,
    pub globals: PrimaryMap<GlobalId, Global<'a>>,
}

pub struct Function<'a> {
    /// Empty for the body of a block literal.
    pub name: Symbol,
    pub span: Span,
    pub signature: SignatureId,
    pub is_kernel: bool,
    pub is_static: bool,
    /// Whether every declaration is plainly `inline`. Its own unit always calls this definition,
    /// and others do if they find no better.
    pub is_inline_only: bool,
    /// Whether a definition in another unit may replace this one.
    pub is_weak: bool,
    pub is_called: bool,
    pub attributes: FunctionAttributes,
    /// An earlier function of the same name.
    pub overload: Option<FunctionId>,
    pub body: Option<Body<'a>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct FunctionAttributes {
    pub overloadable: bool,
    pub always_inline: bool,
    pub noinline: bool,
    pub unavailable: bool,
    /// The name of the function that this one stands for, in quotes.
    pub alias: Option<Symbol>,
    /// The name by which it links, in quotes.
    pub label: Option<Symbol>,
    pub required_size: Option<[u32; 3]>,
    pub size_hint: Option<[u32; 3]>,
    pub vector_hint: Option<Type>,
    pub sub_group_size: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub params: &'a [&'a Local<'a>],
    /// For a kernel, the type of each parameter as the source spells it.
    pub param_type_names: &'a [&'a str],
    pub statements: &'a [Stmt<'a>],
    pub local_count: usize,
    pub has_goto: bool,
}

/// An object that outlives a call: at program scope, `static`, `local`, `constant` or a literal.
pub struct Global<'a> {
    /// Empty for a literal.
    pub name: Symbol,
    pub span: Span,
    pub ty: QualType,
    pub is_external: bool,
    /// Whether a definition in another unit may replace this one.
    pub is_weak: bool,
    pub is_defined: bool,
    /// Every value is a constant.
    pub init: Option<Initializer<'a>>,
}

/// A parameter or private variable.
#[derive(Debug)]
pub struct Local<'a> {
    pub name: Symbol,
    pub span: Span,
    pub ty: Cell<QualType>,
    pub function: FunctionId,
    /// Its place among the locals of its function.
    pub index: usize,
    /// Whether a case label may skip its declaration.
    pub in_switch: bool,
    /// How many mentions of it are not known to be plain reads.
    pub other_uses: Cell<u32>,
    pub is_addressed: Cell<bool>,
    /// Its initialiser, if it is `const`.
    pub fixed: Cell<Option<Initializer<'a>>>,
}

/// The parts of an object that are not implicitly zero, by rising offset and without overlap.
pub type Initializer<'a> = &'a [Part<'a>];

#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    pub offset: u64,
    pub value: Expr<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Stmt<'a> {
    Expr(Expr<'a>),
    Declare(&'a Local<'a>, Option<Initializer<'a>>),
    Block(&'a [Stmt<'a>]),
    If(Expr<'a>, &'a Stmt<'a>, Option<&'a Stmt<'a>>),
    Loop(&'a Loop<'a>),
    Switch(&'a Switch<'a>),
    Label(LabelId),
    Goto(LabelId),
    Break,
    Continue,
    Return(Option<Expr<'a>>),
}

impl Stmt<'_> {
    pub const EMPTY: Self = Stmt::Block(&[]);
}

#[derive(Debug)]
pub struct Loop<'a> {
    pub condition: Option<Expr<'a>>,
    /// False for `do`.
    pub tests_first: bool,
    pub step: Option<Expr<'a>>,
    pub body: Stmt<'a>,
    pub unroll: Option<Unroll>,
}

/// A request to unroll so many times, or completely.
#[derive(Clone, Copy, Debug)]
pub struct Unroll(pub Option<u32>);

#[derive(Debug)]
pub struct Switch<'a> {
    pub selector: Expr<'a>,
    pub cases: &'a [(u128, LabelId)],
    pub ranges: &'a [CaseRange],
    pub default: Option<LabelId>,
    pub body: Stmt<'a>,
}

/// `case first ... first + extent:`.
#[derive(Clone, Copy, Debug)]
pub struct CaseRange {
    pub first: u128,
    pub extent: u128,
    pub label: LabelId,
}

pub type Expr<'a> = &'a Node<'a>;

#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    pub kind: Kind<'a>,
    pub ty: Type,
    /// Those of the object, if this is a place.
    pub quals: Qualifiers,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind<'a> {
    /// Stands in for something already reported as wrong.
    Error,

    /// An integer extended to 128 bits by its sign, the bits of a float or sampler, or an address.
    Constant(u128),
    ConstantVector(&'a [u128]),
    /// So many bytes into a global.
    Address(GlobalId, u64),

    Local(&'a Local<'a>),
    Global(GlobalId),
    /// A compound literal in a function.
    Temporary(Initializer<'a>),
    Deref(Expr<'a>),
    /// So many bytes into a record, which need not be a place.
    Member(Expr<'a>, u64),
    /// Lanes of a vector, which need not be a place. Lane 3 of three has no value.
    Swizzle(Expr<'a>, &'a [u8]),
    /// A lane that is chosen at run time.
    Lane(Expr<'a>, Expr<'a>),

    Load(Expr<'a>),
    /// The address of a place, or of an array's first element.
    AddressOf(Expr<'a>),
    /// A pointer plus so many elements.
    Offset(Expr<'a>, Expr<'a>),
    Convert(Expr<'a>),
    Reinterpret(Expr<'a>),
    /// Scalars and shorter vectors, end to end.
    Vector(&'a [Expr<'a>]),
    Unary(UnaryOp, Expr<'a>),
    /// Comparisons give `bool`, or a vector of them.
    Binary(BinaryOp, Expr<'a>, Expr<'a>),
    MulAdd(&'a MulAdd<'a>),
    /// Evaluates only the chosen arm.
    Conditional(&'a [Expr<'a>; 3]),
    /// Evaluates both arms and chooses lane by lane.
    Select(&'a [Expr<'a>; 3]),
    Comma(Expr<'a>, Expr<'a>),
    /// Stores the second in the first, and gives what it stored.
    Assign(Expr<'a>, Expr<'a>),
    /// The same, but gives what was there before.
    Exchange(Expr<'a>, Expr<'a>),
    /// What the target of the enclosing `Assign` or `Exchange` holds.
    Previous,
    Call(FunctionId, &'a [Expr<'a>]),
    Intrinsic(&'a Intrinsic, &'a [Expr<'a>]),
    /// `({ statements; value; })`.
    Statements(&'a (Stmt<'a>, Option<Expr<'a>>)),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    /// Of every bit, or of a `bool`.
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    /// The count is already below the width.
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        use BinaryOp::*;
        matches!(self, Eq | Ne | Lt | Le | Gt | Ge)
    }
}

/// A product and a sum that may be rounded once.
#[derive(Debug)]
pub struct MulAdd<'a> {
    pub factors: [Expr<'a>; 2],
    pub addend: Expr<'a>,
    pub addend_is_first: bool,
}

/// A call that becomes instructions rather than an `OpFunctionCall`.
#[derive(Clone, Copy, Debug)]
pub enum Intrinsic {
    Builtin(Lowering),
    OpenclStd(OpenclStd100Op),
    /// Takes two addresses and a count of bytes.
    Copy,
    /// The same, for ranges that may overlap.
    Move,
    /// Takes what `Copy` does, and gives the difference of the first bytes that differ.
    Compare,
    /// Takes an address, a byte and a count.
    Fill,
    Unreachable,
    /// Instructions for some other device.
    Assembly,
    /// An instruction on a block, whose function goes among the arguments before `position`.
    OnBlock {
        op: Op,
        invoke: FunctionId,
        position: usize,
    },
}

impl<'a> Node<'a> {
    pub fn qual_type(&self) -> QualType {
        QualType { ty: self.ty, quals: self.quals }
    }

    pub fn is_error(&self) -> bool {
        self.ty == Type::Error
    }

    /// Whether it designates an object, as C's lvalues do.
    pub fn is_place(&self) -> bool {
        self.quals.space.is_some()
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.kind, Kind::Constant(_) | Kind::ConstantVector(_) | Kind::Address(..))
    }

    /// Whether it is a constant with no bit set.
    pub fn is_zero(&self) -> bool {
        self.constant_lanes().is_some_and(|lanes| lanes.iter().all(|&lane| lane == 0))
    }

    pub fn constant_lanes(&self) -> Option<&[u128]> {
        match &self.kind {
            Kind::Constant(bits) => Some(std::slice::from_ref(bits)),
            Kind::ConstantVector(lanes) => Some(lanes),
            _ => None,
        }
    }

    /// Whether it is `Previous`, perhaps converted. That is evaluated after the other operand.
    pub fn is_previous(&self) -> bool {
        matches!(self.kind, Kind::Previous | Kind::Convert(Node { kind: Kind::Previous, .. }))
    }
}
