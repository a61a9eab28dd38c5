//! Tokens, and the pragmas that travel beside them.

use crate::source::Span;
use crate::symbol::Symbol;
use crate::warning::Warnings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    /// The spelling of an identifier, keyword or literal (with its prefix and quotes).
    pub symbol: Symbol,
    pub span: Span,
    /// Whether white space comes before it, which only `#` can observe.
    pub spaced: bool,
    /// Whether it named a macro inside that macro's own expansion, and so never expands.
    pub painted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Ident,
    /// Only in the preprocessor's output, and only for keywords of the language version in use.
    Keyword(Keyword),
    /// A preprocessing number; `literal::number` finds its value.
    Number,
    Char,
    String,
    Punct(Punct),
    /// A stray character or an unclosed quote. Reported by the preprocessor, never in its output.
    Stray,
    End,
}

/// A pragma that matters after preprocessing. Pragmas may stand between any two tokens, so they
/// are kept out of the token list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pragma {
    /// The index of the token that follows it.
    pub before: usize,
    pub kind: PragmaKind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PragmaKind {
    /// `unroll`, `nounroll` and `clang loop unroll`: a count (1 forbids unrolling), or none for
    /// as far as possible.
    Unroll(Option<u32>),
    /// `OPENCL FP_CONTRACT`, `STDC FP_CONTRACT` and `clang fp contract`: whether `a * b + c` may
    /// fuse, up to the end of the enclosing block or file.
    FpContract(bool),
    /// `clang fp reassociate(off)` and `float_control(precise, on)`.
    ExactOrder,
    /// `pack`: the greatest alignment of members, in bytes, or none for the natural one.
    Pack(Option<u32>),
    /// `clang diagnostic` and `GCC diagnostic`: what becomes of warnings from here on.
    Warnings(Warnings),
    /// `clang attribute`: whether every function is `overloadable`.
    Overloadable(bool),
    /// `weak`.
    Weak(Symbol),
}

macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $first:literal $(| $other:literal)*;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            #[allow(dead_code, reason = "the lexer matches punctuators by their bytes")]
            pub const SPELLINGS: &[(&str, $name)] =
                &[$(($first, $name::$variant), $(($other, $name::$variant),)*)*];

            pub fn text(self) -> &'static str {
                match self {
                    $($name::$variant => $first,)*
                }
            }
        }
    };
}

spelled! {
    /// A reserved word. Type names such as `uint` and `float4` are identifiers.
    Keyword {
        Alignas = "_Alignas";
        Alignof = "_Alignof" | "__alignof" | "__alignof__";
        Asm = "__asm" | "__asm__";
        Atomic = "_Atomic";
        Attribute = "__attribute__" | "__attribute";
        Auto = "auto";
        AutoType = "__auto_type";
        Bool = "bool" | "_Bool";
        Break = "break";
        CallingConvention = "__cdecl" | "__stdcall" | "__fastcall" | "__regcall" | "__vectorcall";
        Case = "case";
        Char = "char";
        Const = "const" | "__const" | "__const__";
        Constant = "constant" | "__constant";
        Continue = "continue";
        Default = "default";
        Do = "do";
        Double = "double";
        Else = "else";
        Enum = "enum";
        Extension = "__extension__";
        Extern = "extern";
        False = "false";
        Float = "float";
        For = "for";
        Generic = "generic" | "__generic";
        GenericSelection = "_Generic";
        Global = "global" | "__global";
        Goto = "goto";
        Half = "half" | "_Float16" | "__fp16";
        If = "if";
        Inline = "inline" | "__inline" | "__inline__";
        Int = "int";
        Int128 = "__int128";
        Kernel = "kernel" | "__kernel";
        Label = "__label__";
        Local = "local" | "__local";
        Long = "long";
        Noreturn = "_Noreturn";
        Nullability = "_Nonnull" | "_Nullable" | "_Null_unspecified";
        Pipe = "pipe";
        Private = "private" | "__private";
        ReadOnly = "read_only" | "__read_only";
        ReadWrite = "read_write" | "__read_write";
        Register = "register";
        Restrict = "restrict" | "__restrict" | "__restrict__";
        Return = "return";
        Short = "short";
        Signed = "signed" | "__signed" | "__signed__";
        Sizeof = "sizeof";
        Static = "static";
        StaticAssert = "_Static_assert";
        Struct = "struct";
        Switch = "switch";
        True = "true";
        Typedef = "typedef";
        Typeof = "__typeof__" | "__typeof" | "typeof";
        TypeofUnqual = "__typeof_unqual__" | "__typeof_unqual";
        Union = "union";
        Unsigned = "unsigned";
        Unsupported = "_BitInt" | "_ExtInt" | "_Complex" | "__complex__" | "_Imaginary" | "__bf16"
            | "__float128" | "_Thread_local" | "__thread";
        VecStep = "vec_step";
        Void = "void";
        Volatile = "volatile" | "__volatile" | "__volatile__";
        While = "while";
        WriteOnly = "write_only" | "__write_only";
    }
}

spelled! {
    Punct {
        LParen = "(";
        RParen = ")";
        LBracket = "[";
        RBracket = "]";
        LBrace = "{";
        RBrace = "}";
        Dot = ".";
        Arrow = "->";
        Ellipsis = "...";
        Semi = ";";
        Colon = ":";
        Question = "?";
        Plus = "+";
        Minus = "-";
        Star = "*";
        Slash = "/";
        Percent = "%";
        Amp = "&";
        Pipe = "|";
        Caret = "^";
        Tilde = "~";
        Bang = "!";
        Shl = "<<";
        Shr = ">>";
        PlusPlus = "++";
        MinusMinus = "--";
        AmpAmp = "&&";
        PipePipe = "||";
        Lt = "<";
        Gt = ">";
        Le = "<=";
        Ge = ">=";
        EqEq = "==";
        Ne = "!=";
        Eq = "=";
        PlusEq = "+=";
        MinusEq = "-=";
        StarEq = "*=";
        SlashEq = "/=";
        PercentEq = "%=";
        AmpEq = "&=";
        PipeEq = "|=";
        CaretEq = "^=";
        ShlEq = "<<=";
        ShrEq = ">>=";
        Hash = "#";
        HashHash = "##";
        Comma = ",";
    }
}

impl Token {
    pub fn is(self, punct: Punct) -> bool {
        self.kind == TokenKind::Punct(punct)
    }

    /// The token as it was written; empty at the end of input.
    pub fn text(self, symbols: &crate::symbol::Interner) -> &str {
        match self.kind {
            TokenKind::Punct(punct) => punct.text(),
            _ => symbols.text(self.symbol),
        }
    }
}
