//! Functions of the launch: ids and sizes, barriers, collectives, and enqueuing from the device.

use spirv::Scope::{Device, Subgroup, Workgroup};
use spirv::{BuiltIn, GroupOperation, MemorySemantics};

use super::Recipe::*;
use super::*;
use crate::builtins::lower::Operator;

const COLLECTED: TypeSet = scalars(&[Int, UInt, Long, ULong, Float, Double, Half]);
const WORDS: TypeSet = scalars(&[Int, UInt, Long, ULong]);
const BITS: TypeSet = scalars(INTEGERS.elements);
const HALVES: Pattern = Is(Type::Vector(UInt, 2));
const ULONG: Pattern = Is(Type::ULONG);
const BALLOT: Pattern = Is(Type::Vector(UInt, 4));

const EVENT: Pattern = Is(Type::ClkEvent);
const QUEUE: Pattern = Is(Type::Queue);
const RANGE: Pattern = Is(Type::NdRange);
const SIZES: Pattern = input(&SIZE);
const WAIT_LIST: Pattern = Pointer(&EVENT, &[Space::Generic], Qualifier::Const);
const NEW_EVENT: Pattern = Pointer(&EVENT, &[Space::Generic], Qualifier::None);
const PROFILE: Pattern = Pointer(&VOID, &[Space::Global], Qualifier::None);

#[rustfmt::skip]
pub(super) static SECTIONS: &[Section] = &[
    section(Needs::Nothing, rows! {
        get_global_id:     FIXED, fn(UINT) -> SIZE, Dimension(BuiltIn::GlobalInvocationId, 0);
        get_local_id:      FIXED, fn(UINT) -> SIZE, Dimension(BuiltIn::LocalInvocationId, 0);
        get_group_id:      FIXED, fn(UINT) -> SIZE, Dimension(BuiltIn::WorkgroupId, 0);
        get_global_offset: FIXED, fn(UINT) -> SIZE, Dimension(BuiltIn::GlobalOffset, 0);
        get_global_size:   FIXED, fn(UINT) -> SIZE, Dimension(BuiltIn::GlobalSize, 1);
        get_local_size:    FIXED, fn(UINT) -> SIZE, Dimension(BuiltIn::WorkgroupSize, 1);
        get_num_groups:    FIXED, fn(UINT) -> SIZE, Dimension(BuiltIn::NumWorkgroups, 1);
        get_work_dim:      FIXED, fn() -> UINT, Input(BuiltIn::WorkDim);

        barrier:         FIXED, fn(FLAGS) -> VOID, Barrier(Workgroup);
        mem_fence:       FIXED, fn(FLAGS) -> VOID, Fence(MemorySemantics::ACQUIRE_RELEASE);
        read_mem_fence:  FIXED, fn(FLAGS) -> VOID, Fence(MemorySemantics::ACQUIRE);
        write_mem_fence: FIXED, fn(FLAGS) -> VOID, Fence(MemorySemantics::RELEASE);
    }),
    section(Needs::Since(Version::Cl20), rows! {
        get_enqueued_local_size: FIXED, fn(UINT) -> SIZE,
            Dimension(BuiltIn::EnqueuedWorkgroupSize, 1);
        get_global_linear_id:    FIXED, fn() -> SIZE, Input(BuiltIn::GlobalLinearId);
        get_local_linear_id:     FIXED, fn() -> SIZE, Input(BuiltIn::LocalInvocationIndex);

        work_group_barrier: FIXED, fn(FLAGS) -> VOID | fn(FLAGS, SCOPE) -> VOID, Barrier(Workgroup);
        atomic_work_item_fence: FIXED, fn(FLAGS, ORDER, SCOPE) -> VOID,
            Fence(MemorySemantics::SEQUENTIALLY_CONSISTENT);
    }),
    section(Needs::Feature("__opencl_c_work_group_collective_functions"), rows! {
        work_group_all:      FIXED, fn(INT) -> INT, Vote(Workgroup, Op::GroupAll);
        work_group_any:      FIXED, fn(INT) -> INT, Vote(Workgroup, Op::GroupAny);
        work_group_SCAN_add: COLLECTED, fn(T) -> T, Scan(Workgroup, Operator::Add);
        work_group_SCAN_min: COLLECTED, fn(T) -> T, Scan(Workgroup, Operator::Min);
        work_group_SCAN_max: COLLECTED, fn(T) -> T, Scan(Workgroup, Operator::Max);
        work_group_broadcast: COLLECTED,
            fn(T, SIZE) -> T | fn(T, SIZE, SIZE) -> T | fn(T, SIZE, SIZE, SIZE) -> T, Broadcast;
    })
    .declaring(&[Capability::Groups]),
    section(Needs::Extension("cl_khr_work_group_uniform_arithmetic"), rows! {
        work_group_SCAN_mul:         COLLECTED, fn(T) -> T, Scan(Workgroup, Operator::Mul);
        work_group_SCAN_and:         WORDS, fn(T) -> T, Scan(Workgroup, Operator::And);
        work_group_SCAN_or:          WORDS, fn(T) -> T, Scan(Workgroup, Operator::Or);
        work_group_SCAN_xor:         WORDS, fn(T) -> T, Scan(Workgroup, Operator::Xor);
        work_group_SCAN_logical_and: FIXED, fn(INT) -> INT, Scan(Workgroup, Operator::LogicalAnd);
        work_group_SCAN_logical_or:  FIXED, fn(INT) -> INT, Scan(Workgroup, Operator::LogicalOr);
        work_group_SCAN_logical_xor: FIXED, fn(INT) -> INT, Scan(Workgroup, Operator::LogicalXor);
    })
    .declaring(&[Capability::GroupUniformArithmeticKHR])
    .extending("SPV_KHR_uniform_group_instructions"),
    // With the types that cl_khr_subgroup_extended_types adds. cl_intel_subgroups brings them to
    // every version of the language, and its forms for chars and shorts name some again.
    section(Needs::Either("__opencl_c_subgroups", "cl_intel_subgroups"), rows! {
        get_sub_group_size:          FIXED, fn() -> UINT, Input(BuiltIn::SubgroupSize);
        get_max_sub_group_size:      FIXED, fn() -> UINT, Input(BuiltIn::SubgroupMaxSize);
        get_num_sub_groups:          FIXED, fn() -> UINT, Input(BuiltIn::NumSubgroups);
        get_enqueued_num_sub_groups: FIXED, fn() -> UINT, Input(BuiltIn::NumEnqueuedSubgroups);
        get_sub_group_id:            FIXED, fn() -> UINT, Input(BuiltIn::SubgroupId);
        get_sub_group_local_id:      FIXED, fn() -> UINT, Input(BuiltIn::SubgroupLocalInvocationId);

        sub_group_barrier:   FIXED, fn(FLAGS) -> VOID | fn(FLAGS, SCOPE) -> VOID, Barrier(Subgroup);
        sub_group_all:       FIXED, fn(INT) -> INT, Vote(Subgroup, Op::GroupAll);
        sub_group_any:       FIXED, fn(INT) -> INT, Vote(Subgroup, Op::GroupAny);
        sub_group_broadcast | intel_sub_group_broadcast: NUMBERS, fn(T, UINT) -> T,
            Scoped(Subgroup, Op::GroupBroadcast);
        sub_group_SCAN_add | intel_sub_group_SCAN_add: SCALARS, fn(T) -> T,
            Scan(Subgroup, Operator::Add);
        sub_group_SCAN_min | intel_sub_group_SCAN_min: SCALARS, fn(T) -> T,
            Scan(Subgroup, Operator::Min);
        sub_group_SCAN_max | intel_sub_group_SCAN_max: SCALARS, fn(T) -> T,
            Scan(Subgroup, Operator::Max);
    })
    .declaring(&[Capability::Groups]),
    section(Needs::Extension("cl_khr_subgroup_non_uniform_vote"), rows! {
        sub_group_elect:           FIXED, fn() -> INT, Ask(Op::GroupNonUniformElect);
        sub_group_non_uniform_all: FIXED, fn(INT) -> INT, Vote(Subgroup, Op::GroupNonUniformAll);
        sub_group_non_uniform_any: FIXED, fn(INT) -> INT, Vote(Subgroup, Op::GroupNonUniformAny);
        sub_group_non_uniform_all_equal: SCALARS, fn(T) -> INT, Ask(Op::GroupNonUniformAllEqual);
    })
    .declaring(&[Capability::GroupNonUniformVote]),
    section(Needs::Extension("cl_khr_subgroup_ballot"), rows! {
        sub_group_non_uniform_broadcast: NUMBERS, fn(T, UINT) -> T, NonUniformBroadcast;
        sub_group_broadcast_first: SCALARS, fn(T) -> T,
            Scoped(Subgroup, Op::GroupNonUniformBroadcastFirst);
        sub_group_ballot: FIXED, fn(INT) -> BALLOT, Vote(Subgroup, Op::GroupNonUniformBallot);
        sub_group_inverse_ballot: FIXED, fn(BALLOT) -> INT, Ask(Op::GroupNonUniformInverseBallot);
        sub_group_ballot_bit_extract: FIXED, fn(BALLOT, UINT) -> INT,
            Ask(Op::GroupNonUniformBallotBitExtract);
        sub_group_ballot_bit_count: FIXED, fn(BALLOT) -> UINT, CountBits(GroupOperation::Reduce);
        sub_group_ballot_inclusive_scan: FIXED, fn(BALLOT) -> UINT,
            CountBits(GroupOperation::InclusiveScan);
        sub_group_ballot_exclusive_scan: FIXED, fn(BALLOT) -> UINT,
            CountBits(GroupOperation::ExclusiveScan);
        sub_group_ballot_find_lsb: FIXED, fn(BALLOT) -> UINT,
            Scoped(Subgroup, Op::GroupNonUniformBallotFindLSB);
        sub_group_ballot_find_msb: FIXED, fn(BALLOT) -> UINT,
            Scoped(Subgroup, Op::GroupNonUniformBallotFindMSB);

        get_sub_group_eq_mask: FIXED, fn() -> BALLOT, Input(BuiltIn::SubgroupEqMask);
        get_sub_group_ge_mask: FIXED, fn() -> BALLOT, Input(BuiltIn::SubgroupGeMask);
        get_sub_group_gt_mask: FIXED, fn() -> BALLOT, Input(BuiltIn::SubgroupGtMask);
        get_sub_group_le_mask: FIXED, fn() -> BALLOT, Input(BuiltIn::SubgroupLeMask);
        get_sub_group_lt_mask: FIXED, fn() -> BALLOT, Input(BuiltIn::SubgroupLtMask);
    })
    .declaring(&[Capability::GroupNonUniformBallot]),
    section(Needs::Extension("cl_khr_subgroup_non_uniform_arithmetic"), rows! {
        sub_group_non_uniform_SCAN_add: SCALARS, fn(T) -> T, ActiveScan(Operator::Add);
        sub_group_non_uniform_SCAN_mul: SCALARS, fn(T) -> T, ActiveScan(Operator::Mul);
        sub_group_non_uniform_SCAN_min: SCALARS, fn(T) -> T, ActiveScan(Operator::Min);
        sub_group_non_uniform_SCAN_max: SCALARS, fn(T) -> T, ActiveScan(Operator::Max);
        sub_group_non_uniform_SCAN_and: BITS, fn(T) -> T, ActiveScan(Operator::And);
        sub_group_non_uniform_SCAN_or: BITS, fn(T) -> T, ActiveScan(Operator::Or);
        sub_group_non_uniform_SCAN_xor: BITS, fn(T) -> T, ActiveScan(Operator::Xor);
        sub_group_non_uniform_SCAN_logical_and: FIXED, fn(INT) -> INT,
            ActiveScan(Operator::LogicalAnd);
        sub_group_non_uniform_SCAN_logical_or: FIXED, fn(INT) -> INT,
            ActiveScan(Operator::LogicalOr);
        sub_group_non_uniform_SCAN_logical_xor: FIXED, fn(INT) -> INT,
            ActiveScan(Operator::LogicalXor);
    })
    .declaring(&[Capability::GroupNonUniformArithmetic]),
    section(Needs::Extension("cl_khr_subgroup_clustered_reduce"), rows! {
        sub_group_clustered_SCAN_add: SCALARS, fn(T, UINT) -> T, ActiveScan(Operator::Add);
        sub_group_clustered_SCAN_mul: SCALARS, fn(T, UINT) -> T, ActiveScan(Operator::Mul);
        sub_group_clustered_SCAN_min: SCALARS, fn(T, UINT) -> T, ActiveScan(Operator::Min);
        sub_group_clustered_SCAN_max: SCALARS, fn(T, UINT) -> T, ActiveScan(Operator::Max);
        sub_group_clustered_SCAN_and: BITS, fn(T, UINT) -> T, ActiveScan(Operator::And);
        sub_group_clustered_SCAN_or: BITS, fn(T, UINT) -> T, ActiveScan(Operator::Or);
        sub_group_clustered_SCAN_xor: BITS, fn(T, UINT) -> T, ActiveScan(Operator::Xor);
        sub_group_clustered_SCAN_logical_and: FIXED, fn(INT, UINT) -> INT,
            ActiveScan(Operator::LogicalAnd);
        sub_group_clustered_SCAN_logical_or: FIXED, fn(INT, UINT) -> INT,
            ActiveScan(Operator::LogicalOr);
        sub_group_clustered_SCAN_logical_xor: FIXED, fn(INT, UINT) -> INT,
            ActiveScan(Operator::LogicalXor);
    })
    .declaring(&[Capability::GroupNonUniformClustered]),
    section(Needs::Extension("cl_khr_subgroup_shuffle"), rows! {
        sub_group_shuffle: NUMBERS, fn(T, UINT) -> T, Scoped(Subgroup, Op::GroupNonUniformShuffle);
        sub_group_shuffle_xor: NUMBERS, fn(T, UINT) -> T,
            Scoped(Subgroup, Op::GroupNonUniformShuffleXor);
    })
    .declaring(&[Capability::GroupNonUniformShuffle]),
    section(Needs::Extension("cl_khr_subgroup_shuffle_relative"), rows! {
        sub_group_shuffle_up: NUMBERS, fn(T, UINT) -> T,
            Scoped(Subgroup, Op::GroupNonUniformShuffleUp);
        sub_group_shuffle_down: NUMBERS, fn(T, UINT) -> T,
            Scoped(Subgroup, Op::GroupNonUniformShuffleDown);
    })
    .declaring(&[Capability::GroupNonUniformShuffleRelative]),
    section(Needs::Extension("cl_khr_subgroup_rotate"), rows! {
        sub_group_rotate: SCALARS, fn(T, INT) -> T, Scoped(Subgroup, Op::GroupNonUniformRotateKHR);
        sub_group_clustered_rotate: SCALARS, fn(T, INT, UINT) -> T,
            Scoped(Subgroup, Op::GroupNonUniformRotateKHR);
    })
    .declaring(&[Capability::GroupNonUniformRotateKHR])
    .extending("SPV_KHR_subgroup_rotate"),
    section(Needs::Extension("cl_intel_subgroups"), rows! {
        intel_sub_group_shuffle: NUMBERS, fn(T, UINT) -> T, Plain(Op::SubgroupShuffleINTEL);
        intel_sub_group_shuffle_xor: NUMBERS, fn(T, UINT) -> T, Plain(Op::SubgroupShuffleXorINTEL);
        intel_sub_group_shuffle_up: NUMBERS, fn(T, T, UINT) -> T, Plain(Op::SubgroupShuffleUpINTEL);
        intel_sub_group_shuffle_down: NUMBERS, fn(T, T, UINT) -> T,
            Plain(Op::SubgroupShuffleDownINTEL);
    })
    .declaring(&[Capability::SubgroupShuffleINTEL])
    .extending("SPV_INTEL_subgroups"),
    // The device's clock serves work-groups too; older validators know no scope for them.
    section(Needs::Extension("cl_khr_kernel_clock"), rows! {
        clock_read_device:          FIXED, fn() -> ULONG, Scoped(Device, Op::ReadClockKHR);
        clock_read_work_group:      FIXED, fn() -> ULONG, Scoped(Device, Op::ReadClockKHR);
        clock_read_sub_group:       FIXED, fn() -> ULONG, Scoped(Subgroup, Op::ReadClockKHR);
        clock_read_hilo_device:     FIXED, fn() -> HALVES, Scoped(Device, Op::ReadClockKHR);
        clock_read_hilo_work_group: FIXED, fn() -> HALVES, Scoped(Device, Op::ReadClockKHR);
        clock_read_hilo_sub_group:  FIXED, fn() -> HALVES, Scoped(Subgroup, Op::ReadClockKHR);
    })
    .declaring(&[Capability::ShaderClockKHR])
    .extending("SPV_KHR_shader_clock"),
    section(Needs::Feature("__opencl_c_device_enqueue"), rows! {
        get_default_queue:     FIXED, fn() -> QUEUE, Plain(Op::GetDefaultQueue);
        create_user_event:     FIXED, fn() -> EVENT, Plain(Op::CreateUserEvent);
        retain_event:          FIXED, fn(EVENT) -> VOID, Plain(Op::RetainEvent);
        release_event:         FIXED, fn(EVENT) -> VOID, Plain(Op::ReleaseEvent);
        is_valid_event:        FIXED, fn(EVENT) -> BOOL, Plain(Op::IsValidEvent);
        set_user_event_status: FIXED, fn(EVENT, INT) -> VOID, Plain(Op::SetUserEventStatus);
        enqueue_marker: FIXED, fn(QUEUE, UINT, WAIT_LIST, NEW_EVENT) -> INT,
            Plain(Op::EnqueueMarker);
        capture_event_profiling_info: FIXED, fn(EVENT, INT, PROFILE) -> VOID,
            Plain(Op::CaptureEventProfilingInfo);

        ndrange_1D: FIXED, fn(SIZE) -> RANGE | fn(SIZE, SIZE) -> RANGE
            | fn(SIZE, SIZE, SIZE) -> RANGE, NdRange(1);
        ndrange_2D: FIXED, fn(SIZES) -> RANGE | fn(SIZES, SIZES) -> RANGE
            | fn(SIZES, SIZES, SIZES) -> RANGE, NdRange(2);
        ndrange_3D: FIXED, fn(SIZES) -> RANGE | fn(SIZES, SIZES) -> RANGE
            | fn(SIZES, SIZES, SIZES) -> RANGE, NdRange(3);
    })
    .declaring(&[Capability::DeviceEnqueue]),
];
