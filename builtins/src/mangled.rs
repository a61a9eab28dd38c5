//! The built-in functions under the names that clang gives them, for SPIR-V that imports those.
//!
//! A mangled name spells out the parameters, so it is enough to write a function that passes them
//! on. The front end then picks the overload, from the one table of built-ins that there is.
//!
//! ```text
//! _Z3maxDv4_jS_   =>   int4 _Z3maxDv4_jS_(uint4 a0, uint4 a1) { return as_int4(max(a0, a1)); }
//! ```

use gantry_frontend::{Options, Unit, compile};

/// No built-in function comes near it. It bounds the recursion over a name's types.
const MAX_SYMBOL_BYTES: usize = 256;

const SCALARS: [(&str, &str); 15] = [
    ("v", "void"),
    ("b", "bool"),
    ("c", "char"),
    ("a", "char"),
    ("h", "uchar"),
    ("s", "short"),
    ("t", "ushort"),
    ("i", "int"),
    ("j", "uint"),
    ("l", "long"),
    ("m", "ulong"),
    ("Dh", "half"),
    ("DF16_", "half"),
    ("f", "float"),
    ("d", "double"),
];

/// An address space goes by number for SPIR targets, and by name for others.
const QUALIFIERS: [(&str, &str); 13] = [
    ("U3AS0", "private"),
    ("U3AS1", "global"),
    ("U3AS2", "constant"),
    ("U3AS3", "local"),
    ("U3AS4", "generic"),
    ("U9CLprivate", "private"),
    ("U8CLglobal", "global"),
    ("U10CLconstant", "constant"),
    ("U7CLlocal", "local"),
    ("U9CLgeneric", "generic"),
    ("r", ""),
    ("V", "volatile"),
    ("K", "const"),
];

/// A module that exports `symbol`, if that is the mangled name of a built-in function. `result`
/// names the type that it returns, but for the sign.
pub fn define_mangled(symbol: &str, result: &str) -> Option<Vec<u32>> {
    let options = Options::parse("-cl-std=CL3.0 -w").ok()?;
    compile(wrapper(symbol, result)?.as_bytes(), &options, &[], Unit::Object).module
}

fn wrapper(symbol: &str, result: &str) -> Option<String> {
    let is_identifier = symbol.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let rest =
        symbol.strip_prefix("_Z").filter(|it| is_identifier && it.len() < MAX_SYMBOL_BYTES)?;
    let mut reader = Demangler { rest, substitutions: Vec::new() };
    let function = reader.name()?;
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    while !matches!(reader.rest, "" | "v") {
        let argument = format!("a{}", arguments.len());
        parameters.push(format!("{} {argument}", reader.ty()?));
        arguments.push(argument);
    }
    let call = format!("{function}({})", arguments.join(", "));
    let statement = match result {
        "void" => call,
        _ if result.ends_with(|c: char| c.is_ascii_digit()) => {
            format!("return as_{result}({call})")
        }
        _ => format!("return {call}"),
    };
    Some(format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        __attribute__((always_inline)) {result} {symbol}({}) {{ {statement}; }}",
        parameters.join(", ")
    ))
}

/// Reads the part of the Itanium C++ ABI's grammar that OpenCL C's built-in functions use.
struct Demangler<'a> {
    rest: &'a str,
    /// The compound types so far, to which `S_`, `S0_`, `S1_` and so on refer.
    substitutions: Vec<String>,
}

impl<'a> Demangler<'a> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn one_of(&mut self, table: &[(&str, &'static str)]) -> Option<&'static str> {
        table.iter().find(|(code, _)| self.eat(code)).map(|&(_, text)| text)
    }

    fn until_underscore(&mut self) -> Option<&'a str> {
        let text;
        (text, self.rest) = self.rest.split_once('_')?;
        Some(text)
    }

    /// A length, and that many characters.
    fn name(&mut self) -> Option<&'a str> {
        let (length, rest) = self.rest.split_at(self.rest.find(|c: char| !c.is_ascii_digit())?);
        let name;
        (name, self.rest) = rest.split_at_checked(length.parse().ok()?)?;
        Some(name)
    }

    /// As OpenCL C spells it, with qualifiers after what they qualify.
    fn ty(&mut self) -> Option<String> {
        if let Some(scalar) = self.one_of(&SCALARS) {
            return Some(scalar.into());
        }
        if self.eat("S") {
            let index = match self.until_underscore()? {
                "" => 0,
                digits => usize::from(u8::from_str_radix(digits, 36).ok()?) + 1,
            };
            return self.substitutions.get(index).cloned();
        }
        let qualifiers: Vec<_> = std::iter::from_fn(|| self.one_of(&QUALIFIERS)).collect();
        let ty = if !qualifiers.is_empty() {
            format!("{} {}", self.ty()?, qualifiers.join(" "))
        } else if self.eat("P") {
            pointer_to(&self.ty()?)
        } else if self.eat("Dv") {
            let lanes = self.until_underscore()?;
            self.ty()? + lanes
        } else if self.eat("U7_Atomic") {
            format!("atomic_{}", self.ty()?)
        } else {
            named_type(self.name()?)
        };
        self.substitutions.push(ty.clone());
        Some(ty)
    }
}

/// A pointer that names no address space is private, where OpenCL C would take it as generic.
fn pointer_to(pointee: &str) -> String {
    let spaces = ["private", "global", "constant", "local", "generic"];
    let has_space = pointee.split(' ').any(|word| spaces.contains(&word));
    format!("{pointee} {}*", if has_space { "" } else { "private " })
}

/// `ocl_image2d_ro` is `read_only image2d_t`. An enumeration goes by its own name.
fn named_type(name: &str) -> String {
    let Some(name) = name.strip_prefix("ocl_") else { return name.into() };
    match name.rsplit_once('_') {
        Some((image, "ro")) => format!("read_only {image}_t"),
        Some((image, "wo")) => format!("write_only {image}_t"),
        Some((image, "rw")) => format!("read_write {image}_t"),
        _ if name == "clkevent" => "clk_event_t".into(),
        _ if name == "reserveid" => "reserve_id_t".into(),
        _ => format!("{name}_t"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_parameter_is_understood() {
        for (symbol, result) in [
            ("_Z12get_work_dimv", "int"),
            ("_Z20convert_int4_sat_rteDv4_Dh", "int4"),
            ("_Z6sincosDv2_dPS_", "double2"),
            ("_Z6remquoDv3_fS_PU3AS3Dv3_i", "float3"),
            ("_Z10atomic_incPU8CLglobalVj", "int"),
            ("_Z25atomic_fetch_add_explicitPU3AS4VU7_Atomicll12memory_order12memory_scope", "long"),
            ("_Z21async_work_group_copyPU3AS3Dv4_fPU3AS1KS_m9ocl_event", "event_t"),
            ("_Z17wait_group_eventsiPU3AS49ocl_event", "void"),
            ("_Z11read_imagef20ocl_image2d_array_ro11ocl_samplerDv4_f", "float4"),
            ("_Z12write_imagei14ocl_image2d_woDv2_iDv4_i", "void"),
            ("_Z19is_valid_reserve_id13ocl_reserveid", "bool"),
            ("_Z12retain_event12ocl_clkevent", "void"),
        ] {
            assert!(define_mangled(symbol, result).is_some(), "{:?}", wrapper(symbol, result));
        }
    }
}
