//! Calls, and the choice between overloads.

use smallvec::SmallVec;

use super::scope::Meaning;
use super::{Checker, Name};
use crate::ast::{Expr, FunctionId, Intrinsic, Kind};
use crate::builtins::{self, Argument, Family, Mismatch, Overload};
use crate::source::Span;
use crate::types::{Rank, Type, is_better};

/// How many candidates a failed call lists.
const MAX_CANDIDATES: usize = 8;

#[derive(Clone, Copy)]
pub enum Callee<'a> {
    Named(Name),
    /// Only a block can be called this way.
    Value(Expr<'a>),
}

type Ranks = SmallVec<[Rank; 8]>;

impl<'a> Checker<'a> {
    pub fn call(&mut self, callee: Callee<'a>, args: &mut [Expr<'a>], span: Span) -> Expr<'a> {
        for arg in args.iter_mut() {
            *arg = self.rvalue(arg);
        }
        let name = match callee {
            Callee::Named(name) => name,
            Callee::Value(block) => return self.call_block(block, args, span),
        };
        match self.meaning(name.symbol) {
            Meaning::Undeclared => self.report_undeclared(name, true),
            _ if args.iter().any(|arg| arg.is_error()) => {}
            Meaning::Function => return self.call_declared(name, args, span),
            Meaning::Builtin(family) => return self.call_builtin(name, family, args, span),
            Meaning::Intrinsic(special) => return self.call_special(name, special, args, span),
            _ => {
                let block = self.identifier(name);
                return self.call_block(block, args, span);
            }
        }
        self.poison(span)
    }

    /// A program's functions join the built-in ones of their name rather than hide them.
    fn call_declared(&mut self, name: Name, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        let latest = self.functions[&name.symbol];
        let predeclared = self.predeclared_meaning(name.symbol);
        let is_alone = self.program.functions[latest].overload.is_none();
        match predeclared {
            Meaning::Intrinsic(special) if self.program.functions[latest].body.is_none() => {
                return self.call_special(name, special, args, span);
            }
            Meaning::Builtin(_) => {}
            _ if is_alone => return self.call_function(latest, args, span),
            _ => {}
        }
        let chosen = self.choose_overload(latest, args);
        if let Meaning::Builtin(family) = predeclared
            && let Ok(builtin) = self.resolve_builtin(family, args)
            && !chosen.as_ref().is_ok_and(|&id| self.beats_builtin(id, &builtin, args))
        {
            return self.apply_builtin(&builtin, args, span);
        }
        match chosen {
            Ok(id) => self.call_function(id, args, span),
            Err(_) if is_alone => self.call_function(latest, args, span),
            Err(mismatch) => self.reject_call(name, args, &mismatch),
        }
    }

    fn beats_builtin(&self, id: FunctionId, builtin: &Overload, args: &[Expr<'a>]) -> bool {
        let function = &self.program.functions[id];
        let params = &self.types[function.signature].params;
        if params[..] == builtin.params[..] {
            // A bare prototype only repeats the built-in's.
            return function.body.is_some() || function.is_static;
        }
        !function.attributes.overloadable
            || self
                .ranks(args, params)
                .zip(self.ranks(args, &builtin.params))
                .is_none_or(|(own, other)| !is_better(&other, &own))
    }

    fn ranks(&self, args: &[Expr<'a>], params: &[Type]) -> Option<Ranks> {
        (args.len() == params.len()).then_some(())?;
        args.iter().zip(params).map(|(arg, &param)| self.rank(arg, param)).collect()
    }

    fn choose_overload(
        &self,
        latest: FunctionId,
        args: &[Expr<'a>],
    ) -> Result<FunctionId, Mismatch> {
        let signature = |id: FunctionId| self.program.functions[id].signature;
        let viable: Vec<(FunctionId, Ranks)> = (self.overloads(Some(latest)))
            .filter_map(|id| Some((id, self.ranks(args, &self.types[signature(id)].params)?)))
            .collect();
        let best = viable
            .iter()
            .reduce(|best, next| if is_better(&next.1, &best.1) { next } else { best });
        let mut candidates: Vec<_> = match best {
            Some((best, ranks)) => {
                let rivals = viable.iter().filter(|(_, other)| !is_better(ranks, other));
                match rivals.map(|&(id, _)| id).collect::<Vec<_>>() {
                    alone if alone.len() == 1 => return Ok(*best),
                    rivals => rivals,
                }
            }
            None => self.overloads(Some(latest)).collect(),
        };
        candidates.reverse();
        let describe = |id: FunctionId| {
            let signature = &self.types[signature(id)];
            let (name, result) =
                (self.text(self.program.functions[id].name), self.types.name(signature.result));
            format!("{result} {name}({})", self.type_list(signature.params.iter().copied()))
        };
        Err(Mismatch {
            ambiguous: best.is_some(),
            candidates: candidates.into_iter().map(describe).collect(),
        })
    }

    fn type_list(&self, types: impl Iterator<Item = Type>) -> String {
        types.map(|ty| self.types.name(ty)).collect::<Vec<_>>().join(", ")
    }

    fn reject_call(&mut self, name: Name, args: &[Expr<'a>], mismatch: &Mismatch) -> Expr<'a> {
        let call = format!(
            "{}({})",
            self.text(name.symbol),
            self.type_list(args.iter().map(|arg| arg.ty))
        );
        let diagnostic = self.error(
            name.span,
            match mismatch.ambiguous {
                true => format!("the call '{call}' is ambiguous"),
                false => format!("no function matches the call '{call}'"),
            },
        );
        for candidate in mismatch.candidates.iter().take(MAX_CANDIDATES) {
            diagnostic.note(format!("candidate: {candidate}"));
        }
        if let Some(more @ 1..) = mismatch.candidates.len().checked_sub(MAX_CANDIDATES) {
            diagnostic.note(format!("and {more} more"));
        }
        self.poison(name.span)
    }

    pub(super) fn call_function(
        &mut self,
        id: FunctionId,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        let function = &mut self.program.functions[id];
        function.is_called = true;
        let (signature, declared_at) = (function.signature, function.span);
        if function.attributes.unavailable {
            self.error(span, "this function is unavailable").label(declared_at, "declared here");
        }
        let (result, count) = (self.types[signature].result, self.types[signature].params.len());
        if args.len() != count {
            self.report_arity(count, args.len(), span).label(declared_at, "declared here");
            return self.poison(span);
        }
        if result != Type::Void && !self.types.is_complete(result) {
            return self.reject_type(
                self.value(Kind::Error, result, span),
                "this call returns the incomplete type",
            );
        }
        let args = self.arena.alloc_slice_fill_with(count, |index| {
            self.argument(args[index], self.types[signature].params[index])
        });
        self.value(Kind::Call(id, args), result, span)
    }

    /// A transparent union takes an argument for the first of its members that fits.
    fn argument(&mut self, arg: Expr<'a>, param: Type) -> Expr<'a> {
        if let Type::Record(id) = param
            && self.types[id].is_transparent
            && let Some(member) = (self.types[id].fields.iter().map(|field| field.ty.ty))
                .find(|&ty| self.rank(arg, ty).is_some_and(|rank| rank != Rank::Incompatible))
        {
            let value = self.coerce(arg, member);
            return self.value(Kind::Load(self.in_memory(value, param)), param, arg.span);
        }
        self.coerce(arg, param)
    }

    pub(super) fn report_arity(
        &mut self,
        wanted: usize,
        given: usize,
        span: Span,
    ) -> &mut crate::diagnostics::Diagnostic {
        let amount = if given < wanted { "few" } else { "many" };
        self.error(span, format!("too {amount} arguments: expected {wanted}, found {given}"))
    }

    pub(super) fn call_builtin(
        &mut self,
        name: Name,
        family: Family,
        args: &[Expr<'a>],
        span: Span,
    ) -> Expr<'a> {
        if !family.is_portable(self.options.version) {
            self.unportable(name.span, "atomic function of OpenCL C 2.0 in an earlier version");
        }
        match self.resolve_builtin(family, args) {
            Ok(overload) => self.apply_builtin(&overload, args, span),
            Err(mismatch) => self.reject_call(name, args, &mismatch),
        }
    }

    fn resolve_builtin(&mut self, family: Family, args: &[Expr<'a>]) -> Result<Overload, Mismatch> {
        let args: SmallVec<[_; 8]> =
            args.iter().map(|arg| Argument { ty: arg.ty, is_null: self.is_null(arg) }).collect();
        builtins::resolve(family, &args, &mut self.types)
    }

    fn apply_builtin(&mut self, overload: &Overload, args: &[Expr<'a>], span: Span) -> Expr<'a> {
        self.intrinsic(
            Intrinsic::Builtin(overload.lowering),
            args,
            &overload.params,
            overload.result,
            span,
        )
    }

    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        args: &[Expr<'a>],
        params: &[Type],
        result: Type,
        span: Span,
    ) -> Expr<'a> {
        if args.len() != params.len() {
            self.report_arity(params.len(), args.len(), span);
            return self.poison(span);
        }
        let args = self
            .arena
            .alloc_slice_fill_with(args.len(), |index| self.coerce(args[index], params[index]));
        self.value(Kind::Intrinsic(self.arena.alloc(intrinsic), args), result, span)
    }
}
