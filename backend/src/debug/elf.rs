//! An ELF file that describes code which is in memory already: it has the code's address, its
//! functions' names and the sections of DWARF, but not the instructions.

use std::ops::Range;

use gantry_ir::{Error, Result};
use object::Endianness;
use object::elf::*;
use object::write::elf::{FileHeader, SectionHeader, Sym, Writer};

use super::CodeMap;

const MACHINE: u16 = if cfg!(target_arch = "x86_64") { EM_X86_64 } else { EM_AARCH64 };

pub fn write(code: Range<u64>, map: &CodeMap, sections: &[(&str, Vec<u8>)]) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut w = Writer::new(Endianness::Little, true, &mut file);

    // The writer wants all that it will write announced first, in the same order.
    w.reserve_file_header();
    let (text_name, text) = (w.add_section_name(b".text"), w.reserve_section_index());
    let blank = SectionHeader {
        name: None,
        sh_type: SHT_PROGBITS,
        sh_flags: 0,
        sh_addr: 0,
        sh_offset: 0,
        sh_size: 0,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: 1,
        sh_entsize: 0,
    };
    let mut headers = vec![SectionHeader {
        name: Some(text_name),
        sh_type: SHT_NOBITS,
        sh_flags: (SHF_ALLOC | SHF_EXECINSTR).into(),
        sh_addr: code.start,
        sh_size: code.end - code.start,
        ..blank
    }];
    for (name, bytes) in sections {
        w.reserve_section_index();
        headers.push(SectionHeader {
            name: Some(w.add_section_name(name.as_bytes())),
            sh_offset: w.reserve(bytes.len(), 1) as u64,
            sh_size: bytes.len() as u64,
            ..blank
        });
    }
    let mut symbols = Vec::new();
    for function in &map.functions {
        w.reserve_symbol_index(Some(text));
        symbols.push(Sym {
            name: (!function.name.is_empty()).then(|| w.add_string(function.name.as_bytes())),
            section: Some(text),
            st_info: STB_LOCAL << 4 | STT_FUNC,
            st_other: STV_DEFAULT,
            st_shndx: 0,
            st_value: code.start + function.bytes.start as u64,
            st_size: function.bytes.len() as u64,
        });
    }
    w.require_strtab();
    w.reserve_symtab_section_index();
    w.reserve_strtab_section_index();
    w.reserve_shstrtab_section_index();
    w.reserve_symtab();
    w.reserve_strtab();
    w.reserve_shstrtab();
    w.reserve_section_headers();

    let header = FileHeader {
        os_abi: ELFOSABI_NONE,
        abi_version: 0,
        e_type: ET_EXEC,
        e_machine: MACHINE,
        e_entry: code.start,
        e_flags: 0,
    };
    w.write_file_header(&header).map_err(|why| Error::Internal(why.to_string()))?;
    sections.iter().for_each(|(_, bytes)| w.write(bytes));
    w.write_null_symbol();
    symbols.iter().for_each(|symbol| w.write_symbol(symbol));
    w.write_strtab();
    w.write_shstrtab();
    w.write_null_section_header();
    headers.iter().for_each(|header| w.write_section_header(header));
    w.write_symtab_section_header(w.symbol_count());
    w.write_strtab_section_header();
    w.write_shstrtab_section_header();
    Ok(file)
}
