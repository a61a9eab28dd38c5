//! `__has_attribute` and its kind. Each answers from the table that the compiler itself uses.

use super::{Preprocessor, Result};
use crate::attribute::{self, Attribute};
use crate::gnu;
use crate::token::{Punct, Token, TokenKind};
use crate::warning;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Query {
    Attribute,
    /// Of the form `[[name]]`.
    CAttribute,
    Builtin,
    Feature,
    Extension,
    Warning,
    IsIdentifier,
    /// About a target or a dialect, of which Gantry claims none.
    Foreign,
}

impl Query {
    pub fn named(name: &str) -> Option<Query> {
        Some(match name {
            "__has_attribute" => Query::Attribute,
            "__has_c_attribute" => Query::CAttribute,
            "__has_builtin" => Query::Builtin,
            "__has_feature" => Query::Feature,
            "__has_extension" => Query::Extension,
            "__has_warning" => Query::Warning,
            "__is_identifier" => Query::IsIdentifier,
            "__has_declspec_attribute"
            | "__is_target_arch"
            | "__is_target_environment"
            | "__is_target_os"
            | "__is_target_vendor" => Query::Foreign,
            _ => return None,
        })
    }
}

/// What clang calls features of the language.
const FEATURES: &[&str] = &[
    "attribute_analyzer_noreturn",
    "attribute_availability",
    "attribute_deprecated_with_message",
    "attribute_ext_vector_type",
    "attribute_overloadable",
    "attribute_unavailable_with_message",
    "attribute_unused_on_fields",
    "enumerator_attributes",
    "nullability",
];

/// What it calls extensions, besides those.
const EXTENSIONS: &[&str] = &[
    "c_alignas",
    "c_alignof",
    "c_atomic",
    "c_attributes",
    "c_fixed_enum",
    "c_generic_selections",
    "c_static_assert",
    "cxx_binary_literals",
    "cxx_fixed_enum",
    "gnu_asm",
    "overloadable_unmarked",
    "pragma_clang_attribute_namespaces",
    "statement_attributes_with_gnu_syntax",
];

impl Preprocessor<'_, '_> {
    pub(super) fn answer(&mut self, query: Query, operator: Token) -> Result<u32> {
        let mut operand = self.operand(operator)?;
        if matches!(query, Query::Attribute | Query::CAttribute) {
            self.enter_argument(operator.span)?;
            operand = self.expand_line(&operand)?;
            self.argument_depth -= 1;
        }
        let is_supported =
            |found: Option<Attribute>| found.is_some_and(|it| it != Attribute::Refused);
        let words: Vec<&str> = operand.iter().map(|&token| self.text(token)).collect();
        Ok(u32::from(match (query, &words[..]) {
            (Query::Attribute, [name]) => is_supported(Attribute::named(name)),
            (Query::CAttribute, [name]) => return Ok(attribute::standard_since(name).unwrap_or(0)),
            (Query::CAttribute, [scope, ":", ":", name]) => {
                is_supported(Attribute::scoped(Some(scope), name))
            }
            (Query::Builtin, [name]) => gnu::lookup(name).is_some(),
            (Query::Feature | Query::Extension, [name]) => match attribute::bare(name) {
                "blocks" => self.options.has_feature("__opencl_c_device_enqueue"),
                name => {
                    FEATURES.contains(&name)
                        || query == Query::Extension && EXTENSIONS.contains(&name)
                }
            },
            (Query::Warning, [option]) => {
                option.trim_matches('"').strip_prefix("-W").is_some_and(warning::is_known)
            }
            (Query::IsIdentifier, [_]) => {
                operand[0].kind == TokenKind::Ident && self.keyword(operand[0]).is_none()
            }
            (Query::Foreign, _) => false,
            _ => {
                return self
                    .abort(operator.span, format!("'{}' takes one name", self.text(operator)));
            }
        }))
    }

    /// The tokens in the parentheses that follow `operator`, as they are written.
    pub(super) fn operand(&mut self, operator: Token) -> Result<Vec<Token>> {
        let mut tokens = Vec::new();
        let mut depth = 0;
        loop {
            let token = self.next_unexpanded()?;
            depth += i32::from(token.is(Punct::LParen)) - i32::from(token.is(Punct::RParen));
            match depth {
                0 if !tokens.is_empty() => break,
                1.. if token.kind != TokenKind::End => tokens.push(token),
                _ => {
                    let message = format!("expected parentheses after '{}'", self.text(operator));
                    return self.abort(operator.span, message);
                }
            }
        }
        self.charge(tokens.len(), operator.span)?;
        Ok(tokens.split_off(1))
    }
}
