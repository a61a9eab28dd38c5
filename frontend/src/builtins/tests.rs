use spirv::{FunctionControl, Op};
use spirv_tools::val::Validator;

use super::pattern::{Binding, Pattern};
use super::*;
use crate::builder::Builder;
use crate::types::{Space, Type, Types};

fn arguments(types: &[Type]) -> Vec<Argument> {
    types.iter().map(|&ty| Argument { ty, is_null: false }).collect()
}

/// The chosen overload's parameters, or why there is none.
fn choose(types: &mut Types, name: &str, given: &[Type]) -> String {
    match resolve(find(name).unwrap(), &arguments(given), types) {
        Ok(overload) => {
            overload.params.iter().map(|&ty| types.name(ty)).collect::<Vec<_>>().join(", ")
        }
        Err(mismatch) if mismatch.ambiguous => "ambiguous".into(),
        Err(mismatch) => mismatch.candidates.join("; "),
    }
}

#[test]
fn overloads_are_chosen_as_clang_chooses() {
    let types = &mut Types::default();
    let float4 = Type::Vector(Scalar::Float, 4);
    let ints = types.pointer(Type::INT.in_space(Space::Global));
    let floats = types.pointer(Type::FLOAT.in_space(Space::Constant));
    for (name, given, expected) in [
        ("pow", &[Type::FLOAT, Type::INT][..], "float, float"),
        ("pow", &[float4, Type::DOUBLE], "float4, float4"),
        ("clamp", &[float4, Type::INT, Type::INT], "float4, float, float"),
        ("abs", &[Type::BOOL], "int"),
        ("mad24", &[Type::SIZE_T, Type::INT, Type::INT], "int, int, int"),
        ("vload4", &[Type::INT, floats], "ulong, constant const float *"),
        ("atom_add", &[ints, Type::LONG], "global volatile int *, int"),
        ("sqrt", &[Type::INT], "ambiguous"),
        ("max", &[Type::INT, Type::UINT], "ambiguous"),
        ("cross", &[float4], "(T, T) -> T, where T is float|double|half with 3|4 lanes"),
    ] {
        assert_eq!(choose(types, name, given), expected, "{name}");
    }
    assert!(choose(types, "vstore4", &[float4, Type::INT, floats]).contains("where T is"));
}

#[test]
fn only_well_formed_names_are_found() {
    let options = Options::default();
    for name in ["convert_uchar16_sat_rtp", "vload3", "vloada_half", "vstore_half8_rtn", "atom_or"]
    {
        assert!(lookup(name, &options).is_some(), "{name}");
    }
    for name in ["convert_T", "convert_float_sat", "convert_int5", "vload", "vload4_rte", "ctz"] {
        assert!(lookup(name, &options).is_none(), "{name}");
    }
}

/// Some of the names that a row stands for.
fn sample_names(name: &str) -> Vec<String> {
    let names = match name {
        "convert_T" => {
            let to = |element: Scalar| {
                ["", "3_rtn", "_sat", "8_sat_rte"]
                    .map(|end| format!("convert_{}{end}", element.name()))
            };
            Scalar::ELEMENTS.into_iter().flat_map(to).collect()
        }
        _ if name.contains("SCAN") => {
            ["reduce", "scan_exclusive"].map(|scan| name.replace("SCAN", scan)).into()
        }
        _ if name.ends_with('N') => {
            ["", "3", "16", "_rtz", "4_rtp"].map(|end| name.replace('N', end)).into()
        }
        _ => return vec![name.into()],
    };
    Vec::into_iter(names).filter(|name| find(name).is_some()).collect()
}

/// The first arguments that a signature's other types may depend on.
fn first_arguments(signature: &Signature, types: &mut Types) -> Vec<Type> {
    match signature.params.first() {
        Some(Pattern::Image(kinds, accesses)) => {
            kinds.iter().map(|&kind| Type::Image(kind, accesses[0])).collect()
        }
        Some(Pattern::Pipe([access, ..])) => vec![types.pipe(Type::FLOAT, *access)],
        _ => vec![types.pointer(Type::INT.in_space(Space::Generic))],
    }
}

/// Writes a function that calls the overload with exactly these parameters.
fn write_call(b: &mut Builder, family: Family, params: &[Type]) {
    let overload = resolve(family, &arguments(params), &mut b.types).unwrap();
    assert_eq!(overload.params[..], *params, "{:?}", family.row.names);
    let id = b.fresh_id();
    let mut args = b.begin_function(id, FunctionControl::NONE, overload.result, params);
    if family.row.names[0].contains("clustered") {
        args[params.len() - 1] = b.int(Type::UINT, 4);
    }
    let value = lower(b, overload.lowering, &args, overload.result);
    assert_eq!(value.ty, overload.result, "{:?}", family.row.names);
    match overload.result {
        Type::Void => b.leave(Op::Return, &[]),
        _ => b.leave(Op::ReturnValue, &[value.id]),
    }
    b.end_function();
}

fn write_overloads(b: &mut Builder, family: Family) -> usize {
    let mut count = 0;
    // The OpenCL environment gives a write a level, but the validator does not know it.
    let is_write = family.row.names[0].starts_with("write_image");
    for signature in family.row.signatures.iter().filter(|it| !is_write || it.params.len() == 3) {
        for first in first_arguments(signature, &mut b.types) {
            for (element, lanes) in
                family.row.types.iter().filter(|(_, lanes)| !matches!(lanes, 2 | 8))
            {
                let arguments = &arguments(&[first, Type::Vector(Scalar::UInt, 8)]);
                let binding = Binding { element, lanes, variant: family.variant, arguments };
                let instantiate = |&param| binding.instantiate(param, Type::Void, &mut b.types);
                if let Some(params) =
                    signature.params.iter().map(instantiate).collect::<Option<Vec<_>>>()
                    && binding.instantiate(signature.result, Type::Void, &mut b.types).is_some()
                {
                    write_call(b, family, &params);
                    count += 1;
                }
            }
        }
    }
    count
}

#[test]
fn every_row_lowers_to_valid_spirv() {
    for section in table::sections() {
        let mut b = Builder::new(Types::default());
        for row in section.rows {
            let names = row.names.iter().flat_map(|name| sample_names(name));
            let calls: usize =
                names.map(|name| write_overloads(&mut b, find(&name).unwrap())).sum();
            assert!(calls > 0, "{:?}", row.names);
        }
        if let Err(error) = spirv_tools::val::create(None).validate(b.finish().unwrap(), None) {
            panic!("{:?}: {error:?}", section.rows[0].names);
        }
    }
}
