void unused(void) { __asm__("bar.sync 0;"); }
void used(void) { __asm__ volatile("s_barrier"); }
kernel void k(void) { used(); }
