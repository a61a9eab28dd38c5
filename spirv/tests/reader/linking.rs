//! Imports, program-scope variables, kernel metadata and specialisation constants.

use crate::harness::{Run, assemble, build, compile, link};
use gantry_abi::ArgumentKind;
use gantry_frontend::Unit;
use gantry_ir::Error;
use gantry_spirv::{Il, Program};

const SIGNATURE: &str = "kernel void k(global ulong *in, global ulong *out)";

fn link_objects(sources: &[&str]) -> Result<Program, Error> {
    link(&sources.iter().map(|source| compile(source, Unit::Object)).collect::<Vec<_>>())
}

fn assert_gives(program: &Program, expected: &[u64]) {
    let outputs_per_item = expected.len();
    let run = Run { program, items: 1, group_size: 1, input: &[0], outputs_per_item };
    for (tier, output) in run.on_every_tier() {
        assert_eq!(output, expected, "{tier:?}");
    }
}

fn refusal(sources: &[&str]) -> String {
    link_objects(sources).err().expect("it must not link").to_string()
}

#[test]
fn functions_and_variables_cross_modules() {
    let user = format!(
        "extern global int table[3]; int twice(int); global int *global last = &table[2];
        {SIGNATURE} {{ out[0] = twice(*last); out[1] = last - table; }}"
    );
    let provider = "global int table[3] = {1, 2, 21}; int twice(int x) { return 2 * x; }";
    let program = link_objects(&[&user, provider]).unwrap();
    assert_eq!(program.global_variable_bytes(), 20);
    assert_gives(&program, &[42, 2]);
}

#[test]
fn only_what_a_kernel_reaches_must_be_defined() {
    let helper = "int missing(void); int helper(void) { return missing(); }";
    assert!(link_objects(&[helper, "kernel void k(void) {}"]).is_ok());
    let caller = "int helper(void); kernel void k(void) { helper(); }";
    assert_eq!(refusal(&[helper, caller]), "'missing' is used but never defined");
}

#[test]
fn a_second_definition_is_refused() {
    let source = "int one(void) { return 1; }";
    assert_eq!(refusal(&[source, source]), "'one' is defined more than once");
}

#[test]
fn recursion_across_modules_is_refused() {
    let first = "void pong(void); void ping(void) { pong(); } kernel void k(void) { ping(); }";
    let second = "void ping(void); void pong(void) { ping(); }";
    assert_eq!(refusal(&[first, second]), "'ping' is recursive, which OpenCL does not allow");
}

#[test]
fn kernels_are_described() {
    let program = build(
        "typedef struct { char tag; double weight; } Item;
        kernel __attribute__((reqd_work_group_size(4, 2, 1), vec_type_hint(float4)))
        void k(char c, float3 v, Item item, global const uint *restrict in, local int *tile) {
            local short cache[10];
            cache[c] = 0;
            printf(\"%d\", cache[0]);
        }",
    );
    let [kernel] = program.kernels() else { panic!("there is one kernel") };
    let layout =
        kernel.arguments.iter().map(|it| (&*it.name, &*it.type_name, it.kind, it.offset, it.size));
    let expected = [
        ("c", "char", ArgumentKind::Value, 0, 1),
        ("v", "float3", ArgumentKind::Value, 16, 16),
        ("item", "Item", ArgumentKind::Value, 32, 16),
        ("in", "uint*", ArgumentKind::Global, 48, 8),
        ("tile", "int*", ArgumentKind::Local, 56, 8),
    ];
    assert_eq!(layout.collect::<Vec<_>>(), expected);
    assert!(kernel.arguments[3].is_const && kernel.arguments[3].is_restrict && kernel.uses_printf);
    assert_eq!((kernel.block_bytes, kernel.local_bytes), (64, 20));
    assert_eq!(kernel.attributes(), "reqd_work_group_size(4,2,1) vec_type_hint(float4)");
}

#[test]
fn specialisation_constants_take_new_values() {
    let words = assemble(
        r#"OpEntryPoint Kernel %k "k"
        OpDecorate %wide SpecId 7
        OpDecorate %flag SpecId 8
        %void = OpTypeVoid
        %bool = OpTypeBool
        %long = OpTypeInt 64 0
        %pointer = OpTypePointer CrossWorkgroup %long
        %signature = OpTypeFunction %void %pointer %pointer
        %one = OpConstant %long 1
        %wide = OpSpecConstant %long 5
        %flag = OpSpecConstantFalse %bool
        %next = OpSpecConstantOp %long IAdd %wide %one
        %chosen = OpSpecConstantOp %long Select %flag %next %wide
        %k = OpFunction %void None %signature
        %in = OpFunctionParameter %pointer
        %out = OpFunctionParameter %pointer
        %entry = OpLabel
        OpStore %out %chosen
        OpReturn
        OpFunctionEnd"#,
    );
    let big_endian: Vec<u8> = words.iter().flat_map(|word| word.to_be_bytes()).collect();
    let mut il = Il::parse(&big_endian).unwrap();
    assert_eq!([7, 8, 9].map(|id| il.constant_size(id)), [Some(8), Some(1), None]);
    assert_gives(&link(&[il.words().into()]).unwrap(), &[5]);
    assert!(il.set_constant(7, &[0; 4]).is_err());
    il.set_constant(7, &(1_u64 << 40).to_le_bytes()).unwrap();
    il.set_constant(8, &[1]).unwrap();
    assert_gives(&link(&[il.words().into()]).unwrap(), &[(1 << 40) + 1]);
}

#[test]
fn shared_parts_cannot_spell_a_huge_constant() {
    let mut text = "%t0 = OpTypeInt 8 0\n%c0 = OpConstant %t0 1\n".to_owned();
    for (inner, outer) in (0..30).zip(1..) {
        text += &format!("%t{outer} = OpTypeStruct %t{inner} %t{inner}\n");
        text += &format!("%c{outer} = OpConstantComposite %t{outer} %c{inner} %c{inner}\n");
    }
    assert!(matches!(link(&[assemble(&text)]), Err(Error::Resources(_))));
}
