// Three hundred values that are needed again only after six hundred blocks wait in slots.
// RUN: promote simplify dce park
#define TEN(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7) f(n##8) f(n##9)
#define TENS(f, n) TEN(f, n##0) TEN(f, n##1) TEN(f, n##2) TEN(f, n##3) TEN(f, n##4)
#define ALL(f) TENS(f, 1) TENS(f, 2) TENS(f, 3) TENS(f, 4) TENS(f, 5) TENS(f, 6)
#define READ(n) int v##n = a[n];
#define TEST(n) if (b[n]) b[n + 1] = 0;
#define WRITE(n) a[n + 1000] = v##n;

kernel void k(global int *a, global int *b) {
    ALL(READ)
    ALL(TEST)
    ALL(WRITE)
}
// check: slot299 = "" size 4
// check: $(first=v\d+) = load.i32
// nextln: $(at=v\d+) = slot_addr
// nextln: store.i32 $at, $first
