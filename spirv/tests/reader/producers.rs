//! SPIR-V as other producers write it: imported built-ins, and private program-scope variables.

use std::sync::Arc;

use crate::harness::{Run, assemble, link};

const TYPES: &str = "%void = OpTypeVoid
    %u32 = OpTypeInt 32 0
    %u64 = OpTypeInt 64 0
    %f64 = OpTypeFloat 64
    %words = OpTypePointer CrossWorkgroup %u64
    %kernel = OpTypeFunction %void %words %words
    %zero = OpConstant %u32 0
    %one = OpConstant %u64 1";

/// The kernel that stores the `%result` of `body` at `%item`.
fn kernel(body: &str) -> String {
    format!(
        "%k = OpFunction %void None %kernel
        %in = OpFunctionParameter %words
        %out = OpFunctionParameter %words
        %entry = OpLabel
        {body}
        %place = OpPtrAccessChain %words %out %item
        OpStore %place %result
        OpReturn
        OpFunctionEnd"
    )
}

/// A kernel after its `imports`: each is an id, a symbol, and the result's and parameters' types.
fn importing(imports: &[(&str, &str, &str)], declarations: &str, body: &str) -> Arc<[u32]> {
    let (mut decorations, mut signatures, mut functions) = Default::default();
    let add = |text: &mut String, line: String| *text += &(line + "\n");
    for (id, symbol, types) in imports {
        add(&mut decorations, format!("OpDecorate {id} LinkageAttributes \"{symbol}\" Import"));
        add(&mut signatures, format!("{id}_type = OpTypeFunction {types}"));
        for (index, ty) in types.split(' ').enumerate() {
            let line = match index {
                0 => format!("{id} = OpFunction {ty} None {id}_type"),
                _ => format!("{id}_{index} = OpFunctionParameter {ty}"),
            };
            add(&mut functions, line);
        }
        add(&mut functions, "OpFunctionEnd".into());
    }
    let parts =
        [decorations, TYPES.into(), declarations.into(), signatures, functions, kernel(body)];
    assemble(&format!("OpEntryPoint Kernel %k \"k\"\n{}", parts.join("\n")))
}

fn expect(modules: &[Arc<[u32]>], input: &[u64], expected: impl Fn(u64) -> u64) {
    let program = &link(modules).unwrap();
    let run = Run { program, items: 16, group_size: 8, input, outputs_per_item: 1 };
    for (tier, output) in run.on_every_tier() {
        assert_eq!(output, (0..16).map(&expected).collect::<Vec<_>>(), "{tier:?}");
    }
}

#[test]
fn built_ins_by_their_mangled_names() {
    let imports = [
        ("%id", "_Z13get_global_idj", "%u64 %u32"),
        ("%load", "_Z6vload2mPU3AS1Km", "%pair %u64 %words"),
        ("%max", "_Z3maxDv2_lS_", "%pair %pair %pair"),
        ("%sum", "_Z29work_group_scan_inclusive_addm", "%u64 %u64"),
        ("%unused", "_Z7unknowni", "%void %u32"),
    ];
    let body = "%item = OpFunctionCall %u64 %id %zero
        %both = OpFunctionCall %pair %load %one %in
        %items = OpCompositeConstruct %pair %item %item
        %larger = OpFunctionCall %pair %max %both %items
        %x = OpCompositeExtract %u64 %larger 0
        %y = OpCompositeExtract %u64 %larger 1
        %scanned = OpFunctionCall %u64 %sum %one
        %product = OpIMul %u64 %x %y
        %result = OpIAdd %u64 %product %scanned";
    let module = importing(&imports, "%pair = OpTypeVector %u64 2", body);
    expect(&[module], &[0, 0, 5, u64::MAX], |item| item.max(5) * item + item % 8 + 1);
}

#[test]
fn instructions_by_the_names_of_llvm() {
    let imports = [
        ("%id", "_Z33__spirv_BuiltInGlobalInvocationIdi", "%u64 %u32"),
        ("%root", "_Z16__spirv_ocl_sqrtd", "%f64 %f64"),
        ("%add", "_Z18__spirv_AtomicIAddPU3AS1miim", "%u64 %words %u32 %u32 %u64"),
        ("%narrow", "__to_global", "%words %any"),
        ("%wait", "_Z22__spirv_ControlBarrieriii", "%void %u32 %u32 %u32"),
    ];
    let body = "%item = OpFunctionCall %u64 %id %zero
        %generic = OpPtrCastToGeneric %any %in
        %global = OpFunctionCall %words %narrow %generic
        %own = OpPtrAccessChain %words %global %item
        %old = OpFunctionCall %u64 %add %own %zero %zero %item
        %none = OpFunctionCall %void %wait %group %group %zero
        %new = OpLoad %u64 %own
        %float = OpConvertUToF %f64 %new
        %rooted = OpFunctionCall %f64 %root %float
        %result = OpBitcast %u64 %rooted";
    let module =
        importing(&imports, "%group = OpConstant %u32 2\n%any = OpTypePointer Generic %u64", body);
    expect(&[module], &[2; 16], |item| ((item + 2) as f64).sqrt().to_bits());
}

#[test]
fn a_mangled_name_that_is_no_built_in_is_undefined() {
    for symbol in ["_Z7unknownj", "_Z3maxj", "_Z13get_global_idS9_", "_Z99j", "_Z12__spirv_Nonej"] {
        let body = "%item = OpFunctionCall %u64 %f %zero\n%result = OpCopyObject %u64 %one";
        let error = link(&[importing(&[("%f", symbol, "%u64 %u32")], "", body)]).err().unwrap();
        assert_eq!(error.to_string(), format!("'{symbol}' is used but never defined"));
    }
}

#[test]
fn each_item_has_its_own_private_variables() {
    let library = assemble(&format!(
        r#"OpDecorate %add LinkageAttributes "add" Export
        {TYPES}
        %own = OpTypePointer Private %u64
        %to_own = OpTypePointer Private %own
        %unary = OpTypeFunction %u64 %u64
        %start = OpConstant %u64 100
        %total = OpVariable %own Private %start
        %address = OpVariable %to_own Private %total
        %add = OpFunction %u64 DontInline %unary
        %step = OpFunctionParameter %u64
        %entry = OpLabel
        %old = OpLoad %u64 %total
        %new = OpIAdd %u64 %old %step
        %pointer = OpLoad %own %address
        OpStore %pointer %new
        OpReturnValue %new
        OpFunctionEnd"#
    ));
    let imports = [
        ("%id", "_Z13get_global_idj", "%u64 %u32"),
        ("%barrier", "_Z7barrierj", "%void %u32"),
        ("%add", "add", "%u64 %u64"),
    ];
    let declarations = "%own = OpTypePointer Private %u64\n%unit = OpVariable %own Private %one";
    let body = "%item = OpFunctionCall %u64 %id %zero
        %first = OpFunctionCall %u64 %add %item
        %none = OpFunctionCall %void %barrier %zero
        %more = OpLoad %u64 %unit
        %result = OpFunctionCall %u64 %add %more";
    expect(&[importing(&imports, declarations, body), library], &[0], |item| 101 + item);
}

#[test]
fn vectors_of_any_length() {
    let input: Vec<u64> = (1..=24).map(|n: u64| n.wrapping_mul(0x9e37_79b9_7f4a_7c15)).collect();
    for (words, bits) in [(3, 32), (5, 64), (7, 16), (4, 8), (8, 8)] {
        let lanes = words * 64 / bits;
        let reversed: String = (0..lanes).rev().map(|lane| format!(" {lane}")).collect();
        let declarations = format!(
            "%lane = OpTypeInt {bits} 0
            %lanes = OpTypeVector %lane {lanes}
            %whole = OpTypeVector %u64 {words}
            %pointer = OpTypePointer CrossWorkgroup %whole"
        );
        let body = format!(
            "%item = OpFunctionCall %u64 %id %zero
            %start = OpPtrAccessChain %words %in %item
            %from = OpBitcast %pointer %start
            %loaded = OpLoad %whole %from Aligned 8
            %x = OpBitcast %lanes %loaded
            %y = OpVectorShuffle %lanes %x %x {reversed}
            %product = OpIMul %lanes %x %y
            %joined = OpBitcast %whole %product
            %result = OpCompositeExtract %u64 %joined 1"
        );
        let module = importing(&[("%id", "_Z13get_global_idj", "%u64 %u32")], &declarations, &body);
        expect(&[module], &input, |item| {
            let lane =
                |index: usize| input[item as usize + index * bits / 64] >> (index * bits % 64);
            (64 / bits..128 / bits).fold(0, |word, index| {
                let product = lane(index).wrapping_mul(lane(lanes - 1 - index));
                word | (product & u64::MAX >> (64 - bits)) << (index * bits % 64)
            })
        });
    }
}
