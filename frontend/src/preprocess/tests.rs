use super::{Header, preprocess};
use crate::diagnostics::Diagnostics;
use crate::options::Options;
use crate::token::{PragmaKind, TokenKind};

/// The output, one space between tokens, and the log.
fn run(source: &[u8], options: &str, headers: &[(&str, &str)]) -> (String, String) {
    let options = Options::parse(options).unwrap();
    let headers: Vec<_> =
        headers.iter().map(|&(name, text)| Header { name, text: text.as_bytes() }).collect();
    let mut diagnostics = Diagnostics::new(options.warnings);
    let unit = preprocess(source, &options, &headers, &mut diagnostics);
    let words: Vec<_> = unit.tokens.iter().map(|token| token.text(&unit.symbols)).collect();
    (words.join(" ").trim_end().into(), diagnostics.render(&unit.sources, &unit.symbols))
}

#[track_caller]
fn check_with(source: &str, options: &str, headers: &[(&str, &str)], expected: &str) {
    assert_eq!(run(source.as_bytes(), options, headers), (expected.into(), String::new()));
}

#[track_caller]
fn check(source: &str, expected: &str) {
    check_with(source, "", &[], expected);
}

#[track_caller]
fn check_log(source: &str, expected: &str) {
    let (_, log) = run(source.as_bytes(), "", &[("self.h", "#include \"self.h\"")]);
    assert!(log.contains(expected) && log.len() < 1 << 16, "{log}");
}

#[test]
fn tokens_are_as_long_as_possible() {
    check("a+++++b<<=c...d->e", "a ++ ++ + b <<= c ... d -> e");
    check("1.e+5f 0x1p-3 1+2 .5.x v.s0", "1.e+5f 0x1p-3 1 + 2 .5.x v . s0");
    check(r#"'\''"a\"//"L'x'/*/ */größe"#, r#"'\'' "a\"//" L'x' größe"#);
    check("%:define A <::>\nA ??< x ??/\n??>", "[ ] { x }");
}

#[test]
fn line_ends_and_encodings_do_not_matter() {
    let clean = "#define A \\\n 1 // more \\\n comment\nA get_\\\nid __LINE__";
    for line_end in ["\n", "\r\n", "\r"] {
        check(&format!("\u{feff}{}\0", clean.replace('\n', line_end)), "1 get_id 5");
    }
    assert_eq!(run(b"/* \xe9 */ \"\xe9\"", "", &[]), ("\"\\351\"".into(), String::new()));
}

#[test]
fn a_macro_never_expands_within_itself() {
    check("#define a a b\n#define b a\na b", "a a a b");
    check("#define f(x) x f\nf(1)(2)", "1 f ( 2 )");
    check("#define id(x) x\n#define a id(a) + 1\nid(id(a))", "a + 1");
    check("#define f(x) x * g\n#define g(x) f(x)\nf(2)(9)", "2 * 9 * g");
    check("#define open f(open\n#define f(x) [x]\nopen)", "[ open ]");
}

#[test]
fn optional_tokens_depend_on_the_expanded_arguments() {
    check("#define f(a, ...) g(a __VA_OPT__(,) __VA_ARGS__)\nf(1) f(1, 2)", "g ( 1 ) g ( 1 , 2 )");
    check("#define none\n#define f(...) [__VA_OPT__((x))]\nf(none) f(,)", "[ ] [ ( x ) ]");
    check("#define f(a, ...) a ## __VA_OPT__(b c) ## d\nf(x) f(x, y)", "xd xb cd");
    check("#define f(a, ...) #__VA_OPT__(a ## a  b)\nf(x) f(x, y)", r#""" "xx b""#);
    check_log("#define f(...) __VA_OPT__(__VA_OPT__())", "without another inside");
    check_log("#define f(...) __VA_OPT__", "expected '__VA_OPT__(tokens)'");
}

#[test]
fn macros_are_pushed_and_popped() {
    let (push, pop) = ("_Pragma(\"push_macro(\\\"A\\\")\")", "\n#pragma pop_macro(\"A\")\n");
    check(&format!("{push}\n#define A 1\n{push}\n#undef A\nA{pop}A{pop}A{pop}A"), "A 1 A A");
}

#[test]
fn questions_are_answered_from_the_tables() {
    for (question, answer) in [
        ("#define NAME __packed__\n__has_attribute(NAME)", "1"),
        ("__has_attribute(cleanup) __has_attribute(none)", "0 0"),
        ("__has_c_attribute(fallthrough) __has_c_attribute(gnu::aligned)", "201910 1"),
        ("__has_builtin(__builtin_addcl) __has_builtin(__sync_swap_4)", "1 1"),
        ("__has_builtin(__builtin_clz32) __has_builtin(__builtin_get_global_id)", "0 0"),
        ("__has_feature(c_alignas) __has_extension(c_alignas) __has_feature(blocks)", "0 1 0"),
        (
            "__has_warning(\"-Wint-conversion\") __is_identifier(half) __is_target_os(linux)",
            "1 0 0",
        ),
    ] {
        check(question, answer);
    }
    check_log(&("__has_attribute(".repeat(300) + &")".repeat(300)), "nested more than");
}

#[test]
fn types_describe_themselves() {
    check("__UINT_LEAST16_TYPE__ __UINT64_MAX__", "unsigned short 18446744073709551615UL");
    check("__INT8_MAX__ __SIZE_WIDTH__ __SIZEOF_LONG_LONG__ __INT64_C_SUFFIX__", "127 64 16 L");
    check("__UINT8_FMTx__ __FLT_MANT_DIG__ __DBL_DENORM_MIN__", "\"hhx\" 24 0x1p-1074");
    check("__GNUC__ __clang__ __INT24_MAX__", "__GNUC__ __clang__ __INT24_MAX__");
}

#[test]
fn pragmas_that_would_change_the_meaning_are_refused() {
    check_log("#pragma redefine_extname a b", "error: '#pragma redefine_extname a b' is not");
    check_log("#pragma GCC error \"too old\"", "error: too old");
    check_log(
        "#pragma clang attribute push(__attribute__((packed)), apply_to = record)",
        "'packed'",
    );
}

#[test]
fn include_next_searches_the_later_folders() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let texts =
        ["a\n#include_next <h.h>", "b __INCLUDE_LEVEL__\n#if __has_include_next(<h.h>)\nc\n#endif"];
    let mut options = String::new();
    for (folder, text) in folders.iter().zip(texts) {
        std::fs::write(folder.path().join("h.h"), text).unwrap();
        options += &format!("-I {} ", crate::quote(folder.path().to_str().unwrap()));
    }
    check_with("#include <h.h>\n#import <h.h>", &options, &[], "a b 2");
}

#[test]
fn calls_may_span_lines_and_directives() {
    check("#define f(x) [x]\nf\n(\n#if 0\n1\n#else\n2\n#endif\n) f + f", "[ 2 ] f + f");
    check("#define f() 1\n#define g (x)\nf() g", "1 ( x )");
    check("#define f(x, y) y x\nf((1, 2), ) f(, 3)", "( 1 , 2 ) 3");
}

#[test]
fn pasting_and_stringifying_see_arguments_as_written() {
    let macros = "#define N 4\n#define cat(a, b, c) a ## b ## c\n\
        #define str(x) #x\n#define xstr(x) str(x)\n";
    let check = |text: &str, expected| check(&format!("{macros}{text}"), expected);
    check(
        "cat(float, N, ) cat(, , ) cat(, N, ) cat(a b, , c d) cat(<, <, =)",
        "floatN 4 a bc d <<=",
    );
    check(r#"str(N) xstr( a  N/b.h ) str("\n" '"') str()"#, r#""N" "a 4/b.h" "\"\\n\" '\"'" """#);
}

#[test]
fn variadic_macros() {
    check("#define f(...) [0, ## __VA_ARGS__]\nf()", "[ 0 , ]");
    check("#define f(a, ...) a(__VA_ARGS__)\nf(g) f(g, 1, 2)", "g ( ) g ( 1 , 2 )");
    check("#define f(a, rest...) g(a, ## rest)\nf(1) f(1, 2, 3)", "g ( 1 ) g ( 1 , 2 , 3 )");
}

#[test]
fn conditions() {
    let truths = [
        "1 + 2 * 3 == 7 && 7 / 2 == 3 && -7 % 2 == -1 && 1 << 40 > 0",
        "-1 < 0 && -1 > 0u && -1 < 0xffffffff && -8 >> 1u == -4 && (1 ? -1 : 0u) > 0",
        "1 || 1 / 0",
        "0 ? 1 / 0 : 'a' == 97",
        "!unknown && true && !defined unknown && defined(cl_khr_fp64) && defined __LINE__",
        "__OPENCL_C_VERSION__ == CL_VERSION_1_2 && INT_MIN < 0 && CLK_FLOAT == 0x10de",
        "__BYTE_ORDER__ != __ORDER_BIG_ENDIAN__ && !__has_feature(anything)",
        "__has_include(<h.h>) && !__has_include(\"absent.h\")",
    ];
    for truth in truths {
        let source =
            format!("#if !({truth})\nno\n#elif {truth}\nyes\n#elif 1 / 0\n#else\nno\n#endif");
        check_with(&source, "", &[("h.h", "")], "yes");
    }
    check(
        "#if 0\nit's /*\n#if\n#bad\n#else\n#endif\nx /*\n#endif */ \"/*\"\n # else\na\n#endif",
        "a",
    );
}

#[test]
fn options_define_and_select_macros() {
    check_with("A B F(1) M_PI", "-DA -D B=2 -D 'F(x)=(x + B)' -U M_PI", &[], "1 2 ( 1 + 2 ) M_PI");
    let source = "__opencl_c_fp64 __FAST_RELAXED_MATH__";
    check(source, source);
    check_with(source, "-cl-std=CL3.0 -cl-fast-relaxed-math", &[], "1 1");
    check("M_SQRT1_2_F __COUNTER__ __COUNTER__", "0.7071067811865476f 0 1");
    check("#line 10 \"a.cl\"\n\n__LINE__ __FILE__\n# 3\n__LINE__", "11 \"a.cl\" 3");
}

#[test]
fn headers_are_read_again_unless_guarded() {
    let headers = [
        ("once.h", "#pragma once\nonce"),
        ("guard.h", "#ifndef G\n#define G\nguard\n#endif"),
        ("open.h", "#ifndef O\n#define O\n#endif\nopen"),
    ];
    let all = "#include \"once.h\"\n#include <guard.h>\n#include S(open.h)\n";
    let source = format!("{all}{all}#undef G\n{all}");
    check_with(&source, "-DS(x)=#x", &headers, "once guard open open guard open");
}

#[test]
fn headers_are_found_beside_their_includer_first() {
    let root = tempfile::tempdir().unwrap();
    std::fs::create_dir(root.path().join("a b")).unwrap();
    for (name, text) in
        [("a b/x.h", "#include \"y.h\"\n#include <y.h>"), ("a b/y.h", "near"), ("y.h", "far")]
    {
        std::fs::write(root.path().join(name), text).unwrap();
    }
    check_with(
        "#include \"a b/x.h\"",
        &format!("-I\"{}\"", root.path().display()),
        &[],
        "near far",
    );
}

#[test]
fn pragmas_know_the_token_that_follows() {
    let source =
        b"#define N 2\n#define ID(x) x\na\n#pragma unroll N * 2\nb ID(c _Pragma(\"unroll\") d)\n\
        #pragma other\n#pragma OPENCL FP_CONTRACT OFF\npipe int";
    let options = Options::default();
    let unit = preprocess(source, &options, &[], &mut Diagnostics::new(options.warnings));
    let pragmas: Vec<_> = unit.pragmas.iter().map(|pragma| (pragma.before, pragma.kind)).collect();
    let (by_four, fully) = (PragmaKind::Unroll(Some(4)), PragmaKind::Unroll(None));
    assert_eq!(pragmas, [(1, by_four), (3, fully), (4, PragmaKind::FpContract(false))]);
    assert!(matches!(
        [unit.tokens[4].kind, unit.tokens[5].kind],
        [TokenKind::Ident, TokenKind::Keyword(_)]
    ));
}

#[test]
fn packings_are_a_stack() {
    let source = ["(4)", "(push, 1)", "(push)", "()", "(pop)", "(3)", "(pop)", "(pop)"]
        .map(|operands| format!("#pragma pack{operands}\n"))
        .concat();
    let options = Options::default();
    let mut diagnostics = Diagnostics::new(options.warnings);
    let unit = preprocess(source.as_bytes(), &options, &[], &mut diagnostics);
    let kinds: Vec<_> = unit.pragmas.iter().map(|pragma| pragma.kind).collect();
    let expected = [Some(4), Some(1), Some(1), None, Some(1), Some(4), Some(4)];
    assert_eq!(kinds, expected.map(PragmaKind::Pack));
}

#[test]
fn the_log_shows_the_include_and_macro_chains() {
    let header = "#define INNER \\\n\t1 @\n#define OUTER INNER\nx = OUTER;";
    let expected = "\
In file included from <source>:2:
h.h:4:5: error: stray '@' in the program
    4 | x = OUTER;
      |     ^
h.h:3:15: note: expanded from macro 'OUTER'
    3 | #define OUTER INNER
      |               ^~~~~
h.h:2:4: note: expanded from macro 'INNER'
    2 | \t1 @
      | \t  ^
";
    assert_eq!(run(b"\n#include \"h.h\"", "", &[("h.h", header)]).1, expected);
}

#[test]
fn warnings_obey_the_options() {
    let log = |options| run(b"#warning don't", options, &[]).1;
    assert!(log("").starts_with("<source>:1:2: warning: #warning don't\n"));
    assert!(log("-Werror").starts_with("<source>:1:2: error: #warning don't\n"));
    assert_eq!(log("-w -Werror"), "");
    check("#define A  1 + 2\n#define A 1 /**/ + 2", "");
    check_log("#define M_PI 3", "warning: macro 'M_PI' is redefined");
    check_log("#pragma OPENCL EXTENSION cl_none : enable", "warning: the device has no extension");
}

#[test]
fn errors_name_their_cause() {
    check_log("a\n  /* b", "2:3: error: this comment is never closed");
    check_log("\"abc\n", "1:1: error: missing the closing \"");
    check_log("#if 1\n", "1:2: error: this conditional has no #endif");
    check_log("#if 0\n#else\n#elif 1\n#endif", "3:2: error: #elif after #else");
    check_log("#if 1 +\n#endif", "expected a value");
    check_log("#if 1 % 0\n#endif", "division by zero");
    check_log("#inculde <a>", "did you mean '#include'?");
    check_log("#include \"absent.h\"", "1:10: error: cannot find the header 'absent.h'");
    check_log("#define f(a) a\nf(1, 2)", "takes 1 argument, not 2");
    check_log("#define f(a) a\nf(1", "missing ')'");
    check_log("#define f(a) a ## +\nf(b)", "'##' makes 'b+'");
    check_log("#define f(a) #b", "expected a parameter after '#'");
}

#[test]
fn limits_end_runaway_input() {
    check_log("#include \"self.h\"", "includes are nested more than 200 deep");
    check_log(&format!("#if {}", "(".repeat(100_000)), "#if is nested more than 200 deep");
    let calls = |depth| format!("{}0{}", "F(".repeat(depth), ")".repeat(depth));
    check_log(&format!("#define F(x) x\n{}", calls(300)), "nested more than 200 deep");
    check_log(
        &format!("#define P(x) x##x\n#define F(x) P(x)\n{}", calls(40)),
        "macros expand to more",
    );
    check_log(&"@".repeat(100_000), "too many errors");
}

#[test]
fn random_input_never_panics() {
    let pieces: Vec<&str> = "\n#define ,\n#if ,\n#else,\n#endif,\n#line ,\n#pragma unroll ,\
        \n#include ,\n,f(,f,x, ,(,),#,##,...,\
        defined,__has_include,__has_attribute,__VA_OPT__,\n#pragma pack,\n#pragma clang loop unroll,_Pragma,__LINE__,\",',\\,/*,*/,1,?,:,é,\r,<,>"
        .split(',')
        .chain([",", "\n#define f(x, ...) "])
        .collect();
    let mut state = 1_u64;
    let mut pick = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        pieces[(state >> 33) as usize % pieces.len()]
    };
    for round in 0..5000 {
        let source: String = (0..round % 24).map(|_| pick()).collect();
        let (_, log) = run(source.as_bytes(), "", &[]);
        assert!(
            log.is_empty() || log.contains("error: ") || log.contains("warning: "),
            "{source:?}"
        );
    }
}
