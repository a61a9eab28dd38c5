// OBJECT
// What several units may define is weak. A unit calls its own inline function, not the export.
// check: OpExtension "SPV_KHR_linkonce_odr"
// check: LinkageAttributes "edge" LinkOnceODR
// check: LinkageAttributes "shared" LinkOnceODR
// not: LinkageAttributes "own"
// check: LinkageAttributes "fallback" LinkOnceODR
// check: LinkageAttributes "named" LinkOnceODR
// check: LinkageAttributes "inline assembly" Import
constant sampler_t edge = CLK_ADDRESS_CLAMP;
inline int shared(void) { return 1; }
static inline int own(void) { return 2; }
__attribute__((weak)) int fallback(void) { return own(); }
int named(void) { __asm__("trap;"); return 3; }
#pragma weak named
