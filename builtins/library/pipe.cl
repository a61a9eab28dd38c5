// Pipes: rings of packets, with counters that only grow. No work-item ever waits for another.
//
// A reservation is the place of its first packet above its number of packets. Zero is none.

typedef struct {
    // How many packets have been handed to this end's work-items.
    volatile ulong reserved;
    // How many of them have been committed, in any order.
    volatile ulong committed;
    // How many, from the first on, the other end may rely on.
    volatile ulong settled;
} End;

enum { READER, WRITER };

// The runtime sets the two sizes and clears the rest. The packets follow.
typedef struct __attribute__((aligned(256))) {
    uint packet_size;
    uint capacity;
    End ends[2];
} Ring;

uint __pipe_capacity(global Ring *ring)
{
    return ring->capacity;
}

uint __pipe_count(global Ring *ring)
{
    ulong taken = ring->ends[READER].reserved;
    return ring->ends[WRITER].settled - taken;
}

ulong __pipe_reserve(global Ring *ring, int side, uint count)
{
    if (count == 0)
        return 0;
    global End *end = &ring->ends[side];
    for (;;) {
        ulong first = end->reserved;
        ulong limit = side == READER ? ring->ends[WRITER].settled
                                     : ring->ends[READER].settled + ring->capacity;
        if (first + count > limit)
            return 0;
        if (atom_cmpxchg(&end->reserved, first, first + count) == first)
            return upsample((uint)(first % ring->capacity), count);
    }
}

void __pipe_commit(global Ring *ring, int side, ulong reservation)
{
    ulong count = (uint)reservation;
    if (count == 0)
        return;
    global End *end = &ring->ends[side];
    ulong committed = atom_add(&end->committed, count) + count;
    // Whoever leaves no reservation open settles them all.
    if (committed == end->reserved)
        atom_max(&end->settled, committed);
}

// Null if the reservation has no such packet.
global uchar *__pipe_packet(global Ring *ring, ulong reservation, uint index, ulong size)
{
    ulong first = reservation >> 32;
    if (index >= (uint)reservation || first >= ring->capacity)
        return 0;
    ulong place = first + index;
    if (place >= ring->capacity)
        place -= ring->capacity;
    return (global uchar *)(ring + 1) + place * size;
}
