kernel void k(int n, float f) {
    break;
    switch (n) {
    case 1: continue;
    case 2 - 1:
    case n:
    default:
    default:;
    }
    case 3:;
    switch (f) {}
    goto inside;
    n = ({ inside: 1; });
twice:
twice:;
}
