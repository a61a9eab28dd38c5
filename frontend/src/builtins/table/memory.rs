//! Functions that reach memory: loads and stores, copies, atomics, images and pipes.

use spirv::Scope::{Subgroup, Workgroup};

use super::Recipe::*;
use super::*;
use crate::builtins::lower::{AtomicOp, ImageOp};
use crate::types::Access::{ReadOnly, ReadWrite, WriteOnly};
use crate::types::ImageKind::{self, *};
use crate::types::Space::{Generic, Global, Local, Private};

const HALF: Pattern = Is(Type::HALF);
const EVENT: Pattern = Is(Type::Event);
const TO_LOCAL: Pattern = Pointer(&T, &[Local], Qualifier::None);
const TO_GLOBAL: Pattern = Pointer(&T, &[Global], Qualifier::None);
const FROM_LOCAL: Pattern = Pointer(&T, &[Local], Qualifier::Const);
const FROM_GLOBAL: Pattern = Pointer(&T, &[Global], Qualifier::Const);
const TO_TILE: Pattern = Pointer(&VOID, &[Local], Qualifier::None);
const TO_BUFFER: Pattern = Pointer(&VOID, &[Global], Qualifier::None);
const FROM_TILE: Pattern = Pointer(&VOID, &[Local], Qualifier::Const);
const FROM_BUFFER: Pattern = Pointer(&VOID, &[Global], Qualifier::Const);
const GENERIC: Pattern = PointeeIn(Generic);
const GLOBAL: Pattern = PointeeIn(Global);
const LOCAL: Pattern = PointeeIn(Local);
const PRIVATE: Pattern = PointeeIn(Private);

const BLOCK_IN: Pattern = Pointer(&T, &[Global, Local], Qualifier::Const);
const BLOCK_OUT: Pattern = Pointer(&T, &[Global, Local], Qualifier::None);
const PLANE_IN: Pattern = Image(&[D2], &[ReadOnly, ReadWrite]);
const PLANE_OUT: Pattern = Image(&[D2], &[WriteOnly, ReadWrite]);
const BLOCK_READ: Recipe = Block(Op::SubgroupBlockReadINTEL, Op::SubgroupImageBlockReadINTEL);
const BLOCK_WRITE: Recipe = Block(Op::SubgroupBlockWriteINTEL, Op::SubgroupImageBlockWriteINTEL);

const WORDS: TypeSet = scalars(&[Int, UInt, Long, ULong]);
const ATOMIC: TypeSet = scalars(&[Int, UInt, Long, ULong, Float, Double]);
const ANY_ATOMIC: TypeSet = scalars(&[Int, UInt, Long, ULong, Float, Double, Half]);
const SHARED: Pattern = Pointer(&T, &[Global, Local, Generic], Qualifier::Volatile);
const OBJECT: Pattern = Pointer(&Atomic, &[Global, Local, Private, Generic], Qualifier::Volatile);
const EXPECTED: Pattern = output(&T);

const fn update(op: Op) -> Recipe {
    Atomically(AtomicOp::Update(op))
}
const fn arithmetic(signed: Op, unsigned: Op, float: Op) -> Recipe {
    Atomically(AtomicOp::Arithmetic(signed, unsigned, float))
}
const ADD: Recipe = arithmetic(Op::AtomicIAdd, Op::AtomicIAdd, Op::AtomicFAddEXT);
const SUB: Recipe = arithmetic(Op::AtomicISub, Op::AtomicISub, Op::FNegate);
const MIN: Recipe = arithmetic(Op::AtomicSMin, Op::AtomicUMin, Op::AtomicFMinEXT);
const MAX: Recipe = arithmetic(Op::AtomicSMax, Op::AtomicUMax, Op::AtomicFMaxEXT);
const TEST_AND_SET: Recipe = Atomically(AtomicOp::Unary(Op::AtomicFlagTestAndSet));
const CLEAR: Recipe = Atomically(AtomicOp::Unary(Op::AtomicFlagClear));

const fn queried(kinds: &'static [ImageKind]) -> Pattern {
    Image(kinds, &[ReadOnly, WriteOnly, ReadWrite])
}
const PLANES: Pattern = queried(&[D2, D2Array, D2Depth, D2ArrayDepth, D3]);
const IMAGE: Pattern = queried(&ImageKind::ALL);
const NOT_BUFFERS: &[ImageKind] = &[D1, D1Array, D2, D2Array, D2Depth, D2ArrayDepth, D3];
const SAMPLED: Pattern = Image(NOT_BUFFERS, &[ReadOnly]);
const MIPMAP: Pattern = Image(NOT_BUFFERS, &[WriteOnly, ReadWrite]);
const READABLE: Pattern = Image(&ImageKind::ALL, &[ReadOnly, ReadWrite]);
const WRITABLE: Pattern = Image(&ImageKind::ALL, &[WriteOnly, ReadWrite]);
const SAMPLER: Pattern = Is(Type::Sampler);
const AT: Pattern = Coordinate(Int);
const NEAR: Pattern = Coordinate(Float);
const DETAIL: Pattern = Is(Type::FLOAT);
const FLOAT4: Pattern = Pixel(Float);
const HALF4: Pattern = Pixel(Half);
const INT4: Pattern = Pixel(Int);
const UINT4: Pattern = Pixel(UInt);

const SOURCE: Pattern = Pipe(&[ReadOnly]);
const SINK: Pattern = Pipe(&[WriteOnly]);
const TICKET: Pattern = Is(Type::ReserveId);
const PACKET_IN: Pattern = Pointer(&Packet, &[Generic], Qualifier::Const);
const PACKET_OUT: Pattern = Pointer(&Packet, &[Generic], Qualifier::None);

#[rustfmt::skip]
pub(super) static SECTIONS: &[Section] = &[
    section(Needs::Nothing, rows! {
        vloadN:       SCALARS, fn(SIZE, input(&T)) -> LaneN, VectorLoad(Cl::vloadn);
        vload_halfN:  scalars(&[Float]), fn(SIZE, input(&HALF)) -> LaneN,
            VectorLoad(Cl::vload_halfn);
        vloada_halfN: scalars(&[Float]), fn(SIZE, input(&HALF)) -> LaneN,
            VectorLoad(Cl::vloada_halfn);
        vstoreN:      SCALARS, fn(LaneN, SIZE, output(&T)) -> VOID, Std(Cl::vstoren);
        vstore_halfN: scalars(&[Float, Double]), fn(LaneN, SIZE, output(&HALF)) -> VOID,
            HalfStore(Cl::vstore_halfn, Cl::vstore_halfn_r);
        vstorea_halfN: scalars(&[Float, Double]), fn(LaneN, SIZE, output(&HALF)) -> VOID,
            HalfStore(Cl::vstorea_halfn, Cl::vstorea_halfn_r);

        async_work_group_copy: NUMBERS, fn(TO_LOCAL, FROM_GLOBAL, SIZE, EVENT) -> EVENT
            | fn(TO_GLOBAL, FROM_LOCAL, SIZE, EVENT) -> EVENT, AsyncCopy;
        async_work_group_strided_copy: NUMBERS,
            fn(TO_LOCAL, FROM_GLOBAL, SIZE, SIZE, EVENT) -> EVENT
            | fn(TO_GLOBAL, FROM_LOCAL, SIZE, SIZE, EVENT) -> EVENT, AsyncCopy;
        wait_group_events: FIXED, fn(INT, output(&EVENT)) -> VOID,
            Scoped(Workgroup, Op::GroupWaitEvents);
        prefetch: NUMBERS, fn(FROM_GLOBAL, SIZE) -> VOID, Std(Cl::prefetch);
    }),
    section(Needs::Extension("cl_khr_extended_async_copies"), rows! {
        async_work_group_copy_2D2D: FIXED,
            fn(TO_TILE, SIZE, FROM_BUFFER, SIZE, SIZE, SIZE, SIZE, SIZE, SIZE, EVENT) -> EVENT
            | fn(TO_BUFFER, SIZE, FROM_TILE, SIZE, SIZE, SIZE, SIZE, SIZE, SIZE, EVENT) -> EVENT,
            BoxCopy;
        async_work_group_copy_3D3D: FIXED,
            fn(TO_TILE, SIZE, FROM_BUFFER, SIZE, SIZE, SIZE, SIZE, SIZE, SIZE, SIZE, SIZE, SIZE,
                EVENT) -> EVENT
            | fn(TO_BUFFER, SIZE, FROM_TILE, SIZE, SIZE, SIZE, SIZE, SIZE, SIZE, SIZE, SIZE, SIZE,
                EVENT) -> EVENT,
            BoxCopy;
    }),
    section(Needs::Extension("cl_intel_subgroups"), rows! {
        intel_sub_group_block_readN | intel_sub_group_block_read_uiN: scalars(&[UInt]),
            fn(BLOCK_IN) -> LaneN | fn(PLANE_IN, AT) -> LaneN, BLOCK_READ;
        intel_sub_group_block_read_ucN: scalars(&[UChar]),
            fn(BLOCK_IN) -> LaneN | fn(PLANE_IN, AT) -> LaneN, BLOCK_READ;
        intel_sub_group_block_read_usN: scalars(&[UShort]),
            fn(BLOCK_IN) -> LaneN | fn(PLANE_IN, AT) -> LaneN, BLOCK_READ;
        intel_sub_group_block_read_ulN: scalars(&[ULong]),
            fn(BLOCK_IN) -> LaneN | fn(PLANE_IN, AT) -> LaneN, BLOCK_READ;
        intel_sub_group_block_writeN | intel_sub_group_block_write_uiN: scalars(&[UInt]),
            fn(BLOCK_OUT, LaneN) -> VOID | fn(PLANE_OUT, AT, LaneN) -> VOID, BLOCK_WRITE;
        intel_sub_group_block_write_ucN: scalars(&[UChar]),
            fn(BLOCK_OUT, LaneN) -> VOID | fn(PLANE_OUT, AT, LaneN) -> VOID, BLOCK_WRITE;
        intel_sub_group_block_write_usN: scalars(&[UShort]),
            fn(BLOCK_OUT, LaneN) -> VOID | fn(PLANE_OUT, AT, LaneN) -> VOID, BLOCK_WRITE;
        intel_sub_group_block_write_ulN: scalars(&[ULong]),
            fn(BLOCK_OUT, LaneN) -> VOID | fn(PLANE_OUT, AT, LaneN) -> VOID, BLOCK_WRITE;
    })
    .declaring(&[Capability::SubgroupBufferBlockIOINTEL])
    .extending("SPV_INTEL_subgroups"),
    section(Needs::Feature("__opencl_c_generic_address_space"), rows! {
        to_global:  FIXED, fn(GENERIC) -> GLOBAL, ToSpace(Global);
        to_local:   FIXED, fn(GENERIC) -> LOCAL, ToSpace(Local);
        to_private: FIXED, fn(GENERIC) -> PRIVATE, ToSpace(Private);
        get_fence:  FIXED, fn(GENERIC) -> FLAGS, GetFence;
    }),
    // The atomics of OpenCL C 1.x.
    section(Needs::Nothing, rows! {
        atomic_add | atom_add:   WORDS, fn(SHARED, T) -> T, ADD;
        atomic_sub | atom_sub:   WORDS, fn(SHARED, T) -> T, SUB;
        atomic_and | atom_and:   WORDS, fn(SHARED, T) -> T, update(Op::AtomicAnd);
        atomic_or | atom_or:     WORDS, fn(SHARED, T) -> T, update(Op::AtomicOr);
        atomic_xor | atom_xor:   WORDS, fn(SHARED, T) -> T, update(Op::AtomicXor);
        atomic_min | atom_min:   WORDS, fn(SHARED, T) -> T, MIN;
        atomic_max | atom_max:   WORDS, fn(SHARED, T) -> T, MAX;
        atomic_xchg | atom_xchg: ATOMIC, fn(SHARED, T) -> T, update(Op::AtomicExchange);
        atomic_inc | atom_inc:   WORDS, fn(SHARED) -> T,
            Atomically(AtomicOp::Unary(Op::AtomicIIncrement));
        atomic_dec | atom_dec:   WORDS, fn(SHARED) -> T,
            Atomically(AtomicOp::Unary(Op::AtomicIDecrement));
        atomic_cmpxchg | atom_cmpxchg: WORDS, fn(SHARED, T, T) -> T,
            Atomically(AtomicOp::SwapIfEqual);
    }),
    // The atomics of C11, with the types that cl_ext_float_atomics adds. OpenCL C 1.x has them
    // too, because programs that find that extension use it without choosing a version.
    section(Needs::ElsewhereSince(Version::Cl20), rows! {
        atomic_init: ANY_ATOMIC, fn(OBJECT, T) -> VOID, Plain(Op::Store);
        atomic_load: ANY_ATOMIC, fn(OBJECT) -> T, Atomically(AtomicOp::Unary(Op::AtomicLoad));
        atomic_load_explicit: ANY_ATOMIC, fn(OBJECT, ORDER) -> T
            | fn(OBJECT, ORDER, SCOPE) -> T, Atomically(AtomicOp::Unary(Op::AtomicLoad));
        atomic_store: ANY_ATOMIC, fn(OBJECT, T) -> VOID, update(Op::AtomicStore);
        atomic_store_explicit: ANY_ATOMIC, fn(OBJECT, T, ORDER) -> VOID
            | fn(OBJECT, T, ORDER, SCOPE) -> VOID, update(Op::AtomicStore);
        atomic_exchange: ANY_ATOMIC, fn(OBJECT, T) -> T, update(Op::AtomicExchange);
        atomic_exchange_explicit: ANY_ATOMIC, fn(OBJECT, T, ORDER) -> T
            | fn(OBJECT, T, ORDER, SCOPE) -> T, update(Op::AtomicExchange);
        atomic_fetch_add: ANY_ATOMIC, fn(OBJECT, T) -> T, ADD;
        atomic_fetch_add_explicit: ANY_ATOMIC, fn(OBJECT, T, ORDER) -> T
            | fn(OBJECT, T, ORDER, SCOPE) -> T, ADD;
        atomic_fetch_sub: ANY_ATOMIC, fn(OBJECT, T) -> T, SUB;
        atomic_fetch_sub_explicit: ANY_ATOMIC, fn(OBJECT, T, ORDER) -> T
            | fn(OBJECT, T, ORDER, SCOPE) -> T, SUB;
        atomic_fetch_and: WORDS, fn(OBJECT, T) -> T, update(Op::AtomicAnd);
        atomic_fetch_and_explicit: WORDS, fn(OBJECT, T, ORDER) -> T
            | fn(OBJECT, T, ORDER, SCOPE) -> T, update(Op::AtomicAnd);
        atomic_fetch_or: WORDS, fn(OBJECT, T) -> T, update(Op::AtomicOr);
        atomic_fetch_or_explicit: WORDS, fn(OBJECT, T, ORDER) -> T
            | fn(OBJECT, T, ORDER, SCOPE) -> T, update(Op::AtomicOr);
        atomic_fetch_xor: WORDS, fn(OBJECT, T) -> T, update(Op::AtomicXor);
        atomic_fetch_xor_explicit: WORDS, fn(OBJECT, T, ORDER) -> T
            | fn(OBJECT, T, ORDER, SCOPE) -> T, update(Op::AtomicXor);
        atomic_fetch_min: ANY_ATOMIC, fn(OBJECT, T) -> T, MIN;
        atomic_fetch_min_explicit: ANY_ATOMIC, fn(OBJECT, T, ORDER) -> T
            | fn(OBJECT, T, ORDER, SCOPE) -> T, MIN;
        atomic_fetch_max: ANY_ATOMIC, fn(OBJECT, T) -> T, MAX;
        atomic_fetch_max_explicit: ANY_ATOMIC, fn(OBJECT, T, ORDER) -> T
            | fn(OBJECT, T, ORDER, SCOPE) -> T, MAX;
        atomic_flag_test_and_set: FIXED, fn(OBJECT) -> BOOL, TEST_AND_SET;
        atomic_flag_test_and_set_explicit: FIXED, fn(OBJECT, ORDER) -> BOOL
            | fn(OBJECT, ORDER, SCOPE) -> BOOL, TEST_AND_SET;
        atomic_flag_clear: FIXED, fn(OBJECT) -> VOID, CLEAR;
        atomic_flag_clear_explicit: FIXED, fn(OBJECT, ORDER) -> VOID
            | fn(OBJECT, ORDER, SCOPE) -> VOID, CLEAR;
        atomic_compare_exchange_strong | atomic_compare_exchange_weak: ATOMIC,
            fn(OBJECT, EXPECTED, T) -> BOOL, Atomically(AtomicOp::CompareExchange);
        atomic_compare_exchange_strong_explicit | atomic_compare_exchange_weak_explicit: ATOMIC,
            fn(OBJECT, EXPECTED, T, ORDER, ORDER) -> BOOL
            | fn(OBJECT, EXPECTED, T, ORDER, ORDER, SCOPE) -> BOOL,
            Atomically(AtomicOp::CompareExchange);
    }),
    // Images, with the levels that cl_khr_mipmap_image and cl_khr_mipmap_image_writes add.
    section(Needs::Nothing, rows! {
        read_imagef: FIXED, fn(READABLE, AT) -> FLOAT4 | fn(SAMPLED, SAMPLER, AT) -> FLOAT4
            | fn(SAMPLED, SAMPLER, NEAR) -> FLOAT4 | fn(SAMPLED, SAMPLER, NEAR, DETAIL) -> FLOAT4
            | fn(SAMPLED, SAMPLER, NEAR, Gradient, Gradient) -> FLOAT4, OnImage(ImageOp::Read);
        read_imageh: FIXED, fn(READABLE, AT) -> HALF4 | fn(SAMPLED, SAMPLER, AT) -> HALF4
            | fn(SAMPLED, SAMPLER, NEAR) -> HALF4 | fn(SAMPLED, SAMPLER, NEAR, DETAIL) -> HALF4
            | fn(SAMPLED, SAMPLER, NEAR, Gradient, Gradient) -> HALF4, OnImage(ImageOp::Read);
        read_imagei: FIXED, fn(READABLE, AT) -> INT4 | fn(SAMPLED, SAMPLER, AT) -> INT4
            | fn(SAMPLED, SAMPLER, NEAR) -> INT4 | fn(SAMPLED, SAMPLER, NEAR, DETAIL) -> INT4
            | fn(SAMPLED, SAMPLER, NEAR, Gradient, Gradient) -> INT4, OnImage(ImageOp::Read);
        read_imageui: FIXED, fn(READABLE, AT) -> UINT4 | fn(SAMPLED, SAMPLER, AT) -> UINT4
            | fn(SAMPLED, SAMPLER, NEAR) -> UINT4 | fn(SAMPLED, SAMPLER, NEAR, DETAIL) -> UINT4
            | fn(SAMPLED, SAMPLER, NEAR, Gradient, Gradient) -> UINT4, OnImage(ImageOp::Read);

        write_imagef: FIXED, fn(WRITABLE, AT, FLOAT4) -> VOID
            | fn(MIPMAP, AT, INT, FLOAT4) -> VOID, OnImage(ImageOp::Write);
        write_imageh: FIXED, fn(WRITABLE, AT, HALF4) -> VOID
            | fn(MIPMAP, AT, INT, HALF4) -> VOID, OnImage(ImageOp::Write);
        write_imagei: FIXED, fn(WRITABLE, AT, INT4) -> VOID
            | fn(MIPMAP, AT, INT, INT4) -> VOID, OnImage(ImageOp::Write);
        write_imageui: FIXED, fn(WRITABLE, AT, UINT4) -> VOID
            | fn(MIPMAP, AT, INT, UINT4) -> VOID, OnImage(ImageOp::Write);

        get_image_width:  FIXED, fn(IMAGE) -> INT, OnImage(ImageOp::Size(0));
        get_image_height: FIXED, fn(PLANES) -> INT, OnImage(ImageOp::Size(1));
        get_image_depth:  FIXED, fn(queried(&[D3])) -> INT, OnImage(ImageOp::Size(2));
        get_image_dim:    FIXED, fn(PLANES) -> Extent, OnImage(ImageOp::Extent);
        get_image_array_size: FIXED, fn(queried(&[D1Array, D2Array, D2ArrayDepth])) -> SIZE,
            OnImage(ImageOp::Layers);
        get_image_num_mip_levels: FIXED, fn(queried(NOT_BUFFERS)) -> INT,
            Plain(Op::ImageQueryLevels);
        get_image_channel_order: FIXED, fn(IMAGE) -> INT,
            OnImage(ImageOp::Format(Op::ImageQueryOrder, 0x10b0));
        get_image_channel_data_type: FIXED, fn(IMAGE) -> INT,
            OnImage(ImageOp::Format(Op::ImageQueryFormat, 0x10d0));
    }),
    section(Needs::Feature("__opencl_c_pipes"), rows! {
        read_pipe: FIXED, fn(SOURCE, PACKET_OUT) -> INT
            | fn(SOURCE, TICKET, UINT, PACKET_OUT) -> INT,
            Transfer(Op::ReadPipe, Op::ReservedReadPipe);
        write_pipe: FIXED, fn(SINK, PACKET_IN) -> INT | fn(SINK, TICKET, UINT, PACKET_IN) -> INT,
            Transfer(Op::WritePipe, Op::ReservedWritePipe);
        is_valid_reserve_id: FIXED, fn(TICKET) -> BOOL, Plain(Op::IsValidReserveId);
        get_pipe_num_packets: FIXED, fn(SOURCE) -> UINT | fn(SINK) -> UINT,
            Plain(Op::GetNumPipePackets);
        get_pipe_max_packets: FIXED, fn(SOURCE) -> UINT | fn(SINK) -> UINT,
            Plain(Op::GetMaxPipePackets);

        reserve_read_pipe: FIXED, fn(SOURCE, UINT) -> TICKET, Plain(Op::ReserveReadPipePackets);
        reserve_write_pipe: FIXED, fn(SINK, UINT) -> TICKET, Plain(Op::ReserveWritePipePackets);
        commit_read_pipe: FIXED, fn(SOURCE, TICKET) -> VOID, Plain(Op::CommitReadPipe);
        commit_write_pipe: FIXED, fn(SINK, TICKET) -> VOID, Plain(Op::CommitWritePipe);

        work_group_reserve_read_pipe: FIXED, fn(SOURCE, UINT) -> TICKET,
            Scoped(Workgroup, Op::GroupReserveReadPipePackets);
        work_group_reserve_write_pipe: FIXED, fn(SINK, UINT) -> TICKET,
            Scoped(Workgroup, Op::GroupReserveWritePipePackets);
        work_group_commit_read_pipe: FIXED, fn(SOURCE, TICKET) -> VOID,
            Scoped(Workgroup, Op::GroupCommitReadPipe);
        work_group_commit_write_pipe: FIXED, fn(SINK, TICKET) -> VOID,
            Scoped(Workgroup, Op::GroupCommitWritePipe);

        sub_group_reserve_read_pipe: FIXED, fn(SOURCE, UINT) -> TICKET,
            Scoped(Subgroup, Op::GroupReserveReadPipePackets);
        sub_group_reserve_write_pipe: FIXED, fn(SINK, UINT) -> TICKET,
            Scoped(Subgroup, Op::GroupReserveWritePipePackets);
        sub_group_commit_read_pipe: FIXED, fn(SOURCE, TICKET) -> VOID,
            Scoped(Subgroup, Op::GroupCommitReadPipe);
        sub_group_commit_write_pipe: FIXED, fn(SINK, TICKET) -> VOID,
            Scoped(Subgroup, Op::GroupCommitWritePipe);
    }),
];
