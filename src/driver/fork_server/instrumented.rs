//! Recognises a program that is built for coverage or profiling. It writes its counts in an exit
//! handler that a fork skips, so it has to be started plainly.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;

use bstr::ByteSlice;
use elf::ElfStream;
use elf::endian::AnyEndian;

/// Every instrumented object file has counters among its symbols, so the first names are enough.
const SYMBOL_NAME_BYTES: u64 = 256 << 10;

/// `None` if this is no ELF file.
pub fn is_instrumented(program: &Path) -> Option<bool> {
    let file = File::open(program).ok()?;
    let mut elf = ElfStream::<AnyEndian, _>::open_stream(&file).ok()?;
    let mut section = |name: &str| elf.section_header_by_name(name).ok().flatten().copied();
    if section("__llvm_prf_cnts").is_some() {
        return Some(true);
    }
    let Some(symbol_names) = section(".strtab") else {
        return Some(false);
    };
    let mut names = vec![0; symbol_names.sh_size.min(SYMBOL_NAME_BYTES) as usize];
    file.read_exact_at(&mut names, symbol_names.sh_offset)
        .ok()?;
    let counters = ["__gcov0.", "__gcov_.", "__llvm_gcov_ctr"];
    Some(counters.iter().any(|name| names.contains_str(name)))
}
