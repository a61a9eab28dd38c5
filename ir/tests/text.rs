//! The text form and the verifier, through each other.

use gantry_ir::{Module, verify};

const SAMPLE: &str = r#"global0 = "table" constant size 4 align 4 program 16 bytes 01020304
global1 = "tile" local size 64 align 16 group

// fn0
function "main" -> void {
    slot0 = "buffer" size 16 align 4
    var0 = f32x4
b0:
    v0 = argument.*global[8]
    v1 = global_id.i64[1] @0:3:14
    v2 = add.i64[nsw nuw] v1, -1
    v3 = load.f32x4[align 16 volatile] v0
    v4 = shuffle.f32x2[7 0] v3, 0.5:f32x4
    v5 = flt.f32x2 v4, 0x7fc00001
    v6 = gather.f32x2[4] v0, undef:i32x2, v5
    masked_store.f32x2 v0, v6, true:boolx2
    write.f32x4[var0] v3
    v7 = call.i32[fn1] 3
    v8 = atomic.i32[cas] v0, v7, 0
    v9 = global_addr.*local[global1]
    v10 = slot_addr.*private[slot0]
    memcopy v9, v10, 16:i64
    jump b2(v8)
b2(v11: i32) unroll:
    barrier
    v12 = ult.i32 v11, 10
    branch v12, b2(0:i32), b1
b1:
    return
}

// fn1
function "three" -> i32 noinline {
b0(v0: i32):
    return 3
}
"#;

#[test]
fn text_survives_a_round_trip() {
    let module: Module = SAMPLE.parse().unwrap();
    assert_eq!(verify(&module), Ok(()));
    assert_eq!(module.to_string(), SAMPLE);
}

/// What is said of the sample once `from` is changed to `to`.
fn complaint(from: &str, to: &str) -> String {
    assert!(SAMPLE.contains(from));
    match SAMPLE.replacen(from, to, 1).parse::<Module>() {
        Ok(module) => verify(&module).unwrap_err().to_string(),
        Err(error) => error.to_string(),
    }
}

#[test]
fn faults_are_named() {
    for (from, to, expected) in [
        ("add.i64", "plus.i64", "line 11: `plus` is no operation"),
        ("v1, -1", "v8, -1", "line 11: v8 is not defined yet"),
        ("b2(0:i32)", "b2(0)", "`0` needs a type"),
        ("v1, -1", "v1, 1:i32", "cannot give i64 from (i64, i32)"),
        ("[7 0]", "[8 0]", "cannot give f32x2 from (f32x4, f32x4)"),
        ("*local[global1]", "*global[global1]", "cannot give *global from ()"),
        ("[fn1] 3", "[fn1] 3:i8", "cannot give i32 from (i8)"),
        ("ult.i32", "ult.i32[nsw]", "makes no promise"),
        ("jump b2(v8)", "jump b2(v1)", "b2 takes (i32), not (i64)"),
        ("branch v12", "branch v11", "the operand is i32, not bool"),
        ("b2(0:i32), b1", "b0, b1", "an edge leads to the entry"),
    ] {
        let complaint = complaint(from, to);
        assert!(complaint.contains(expected), "{to}: {complaint}");
    }
}

#[test]
fn a_use_must_be_dominated() {
    let text = "function \"f\" -> i32 {
        b0(v0: bool):
            branch v0, b1, b2
        b1:
            v1 = zext.i32 v0
            jump b2
        b2:
            return v1
        }";
    let complaint = verify(&text.parse().unwrap()).unwrap_err().to_string();
    assert_eq!(complaint, "in `f`: end of b2: v1, of b1, does not dominate this use");
}
