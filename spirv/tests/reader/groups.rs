//! Collectives, in work-groups whose last sub-group is short.

use std::ops::Range;

use crate::harness::{Check, check};

const GROUP: usize = 21;
const ITEMS: usize = 2 * GROUP;
const SUB_GROUP: usize = 8;

fn value(item: usize) -> u64 {
    (item as u64 * 37 + 11) % 101
}

fn group(item: usize) -> Range<usize> {
    item / GROUP * GROUP..(item / GROUP + 1) * GROUP
}

fn sub_group(item: usize) -> Range<usize> {
    let start = item - item % GROUP % SUB_GROUP;
    start..(start + SUB_GROUP).min(group(item).end)
}

fn sum(items: impl Iterator<Item = usize>) -> Option<u64> {
    Some(items.map(value).sum())
}

fn odd(items: Range<usize>) -> impl Iterator<Item = usize> {
    items.filter(|&item| value(item) % 2 == 1)
}

/// The `x` of this lane of the item's sub-group, if that has it.
fn lane(item: usize, pick: fn(usize) -> usize) -> Option<u64> {
    sub_group(item).nth(pick(item % GROUP % SUB_GROUP)).map(value)
}

type Case = (&'static str, fn(usize) -> Option<u64>);

fn run(prelude: &str, cases: &[Case]) {
    let input: Vec<u64> = (0..ITEMS).map(value).collect();
    let checks =
        cases.iter().map(|&(text, expected)| -> Check { (text.into(), Box::new(expected)) });
    check(
        &format!("uint x = in[i]; {prelude}"),
        &input,
        [ITEMS, GROUP],
        &checks.collect::<Vec<_>>(),
    );
}

#[test]
fn work_groups() {
    let cases: &[Case] = &[
        ("work_group_reduce_add(x)", |i| sum(group(i))),
        ("work_group_broadcast(x, 5)", |i| group(i).nth(5).map(value)),
        ("work_group_scan_inclusive_add((float)x)", |i| sum(group(i).start..i + 1)),
        ("work_group_scan_exclusive_min(x)", |i| {
            (group(i).start..i).map(value).min().or(Some(u32::MAX.into()))
        }),
        ("work_group_any(x == 11) != 0", |i| Some((i < GROUP).into())),
        ("work_group_all(x != 11) != 0", |i| Some((i >= GROUP).into())),
    ];
    run("", cases);
}

#[test]
fn async_copies() {
    let prelude = "local ulong whole[21], alternate[10];
        global ulong *from = in + 21 * get_group_id(0);
        event_t copied = async_work_group_copy(whole, from, 21, 0);
        copied = async_work_group_strided_copy(alternate, from, 10, 2, copied);
        wait_group_events(1, &copied);";
    let cases: &[Case] = &[
        ("whole[20 - get_local_id(0)]", |i| group(i).nth_back(i % GROUP).map(value)),
        ("alternate[i % 10]", |i| group(i).nth(i % 10 * 2).map(value)),
    ];
    run(prelude, cases);
}

#[test]
fn a_box_is_copied_line_by_line() {
    let prelude = "local ulong box[2][2][3];
        event_t copied = async_work_group_copy_3D3D(box, 0, in, 1, 8, 3, 2, 2, 5, 20, 3, 6, 0);
        wait_group_events(1, &copied);";
    let expected = |i| Some(value(1 + i / 6 % 2 * 20 + i / 3 % 2 * 5 + i % 3));
    run(prelude, &[("box[i / 6 % 2][i / 3 % 2][i % 3]", expected)]);
}

#[test]
fn sub_groups() {
    let cases: &[Case] = &[
        ("get_sub_group_size()", |i| Some(sub_group(i).len() as u64)),
        ("get_sub_group_id()", |i| Some((i % GROUP / SUB_GROUP) as u64)),
        ("get_num_sub_groups()", |_| Some(3)),
        ("get_sub_group_gt_mask().x", |i| {
            Some((i + 1..sub_group(i).end).map(|other| 1 << (other - sub_group(i).start)).sum())
        }),
        ("sub_group_reduce_add(x)", |i| sum(sub_group(i))),
        ("sub_group_scan_exclusive_add((double)x)", |i| sum(sub_group(i).start..i)),
        ("sub_group_broadcast(x, 2)", |i| lane(i, |_| 2)),
        ("sub_group_shuffle_xor(x, 3)", |i| lane(i, |own| own ^ 3)),
        ("sub_group_shuffle_down(x, 1)", |i| lane(i, |own| own + 1)),
        ("sub_group_clustered_rotate(x, 1, 4)", |i| lane(i, |own| own & 4 | (own + 1) & 3)),
        ("sub_group_clustered_reduce_add(x, 4)", |i| {
            sum(sub_group(i).filter(|other| other % GROUP / 4 == i % GROUP / 4))
        }),
        ("sub_group_ballot_bit_count(sub_group_ballot(x & 1))", |i| {
            Some(odd(sub_group(i)).count() as u64)
        }),
        ("sub_group_ballot_bit_count(~0u)", |_| Some(SUB_GROUP as u64)),
        ("x & 1 ? sub_group_non_uniform_reduce_add(x) : 0", |i| {
            sum(odd(sub_group(i)).filter(|_| value(i) % 2 == 1))
        }),
        ("x & 1 && sub_group_elect()", |i| Some((odd(sub_group(i)).next() == Some(i)).into())),
    ];
    run("", cases);
}

#[test]
fn a_sub_group_barrier_orders_memory() {
    let prelude = "local uint seen[24];
        seen[get_local_id(0)] = x;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);";
    run(prelude, &[("seen[get_local_id(0) ^ 1]", |i| lane(i, |own| own ^ 1))]);
}

#[test]
fn generic_pointers_know_their_space() {
    let prelude = "local uint shared; uint own;
        uint *p = x % 3 == 0 ? (uint *)&shared : x % 3 == 1 ? (uint *)&own : (uint *)in;";
    let cases: &[Case] = &[
        ("to_local(p) != 0", |i| Some(value(i).is_multiple_of(3).into())),
        ("to_private(p) != 0", |i| Some((value(i) % 3 == 1).into())),
        ("to_global(p) != 0", |i| Some((value(i) % 3 == 2).into())),
    ];
    run(prelude, cases);
}
