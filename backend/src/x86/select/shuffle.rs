//! Finds instructions for a shuffle of 32-bit words within 256 bits, trying the cheapest first.
//!
//! Most shuffles of AVX2 stay within each half of a register, and those that cross are slow.

use gantry_ir::Type;
use regalloc2::{Operand, VReg};

use super::super::code::Inst;
use super::super::encode::Rm;
use super::super::opcodes::*;
use super::Selector;
use super::operands::{anywhere, binary};
use crate::lir::{self, ANY, Value};

const WORDS: usize = 8;

/// As [`lir::Picks`], for registers of so many words.
type Picks = [u8; WORDS];

/// The first pick that names a word of the second operand.
const B: u8 = WORDS as u8;

/// The words in half a register.
const HALF: u8 = B / 2;

#[derive(Clone, Copy)]
pub(super) enum Input {
    Value(Value),
    Temporary(VReg),
}

/// Each word that matters, and its pick.
pub(super) fn wanted<const N: usize>(picks: [u8; N]) -> impl Iterator<Item = (u8, u8)> {
    (0..).zip(picks).filter(|&(_, pick)| pick != ANY)
}

pub(super) fn fits<const N: usize>(picks: [u8; N], pattern: impl Fn(u8) -> u8) -> bool {
    wanted(picks).all(|(at, pick)| pick == pattern(at))
}

/// Puts `value` in a place that is free or has it already.
fn claim(place: &mut u8, value: u8) -> Option<()> {
    [ANY, value].contains(&std::mem::replace(place, value)).then_some(())
}

/// The immediate that gives `picks`, where `field` tells which bits a word needs: their position,
/// and their value, or `None` if no value will do. Words may share a field.
pub(super) fn immediate<const N: usize>(
    picks: [u8; N],
    field: impl Fn(u8, u8) -> (u8, Option<u8>),
) -> Option<u8> {
    let mut fields = [ANY; 8];
    for (at, pick) in wanted(picks) {
        let (position, value) = field(at, pick);
        claim(&mut fields[usize::from(position)], value?)?;
    }
    Some(wanted(fields).fold(0, |bits, (position, value)| bits | value << position))
}

/// How far `pick` is into the `size` words from `start`, if it is among them.
pub(super) fn within(pick: u8, start: u8, size: u8) -> Option<u8> {
    pick.checked_sub(start).filter(|&offset| offset < size)
}

/// The group of `size` words that `pick` is in, if it keeps its place in the group at `at`.
pub(super) fn group(at: u8, pick: u8, size: u8) -> Option<u8> {
    (at % size == pick % size).then_some(pick / size)
}

/// The size of the registers that `picks` reads or writes.
fn bytes(picks: Picks) -> u32 {
    if wanted(picks).all(|(at, pick)| at < HALF && pick % B < HALF) { 16 } else { 32 }
}

pub(super) fn map<const N: usize>(picks: [u8; N], map: impl Fn(u8) -> u8) -> [u8; N] {
    picks.map(|pick| if pick == ANY { ANY } else { map(pick) })
}

fn shufps(picks: Picks) -> Option<u8> {
    immediate(picks, |at, pick| {
        (at % HALF * 2, within(pick, at % HALF / 2 * B + at / HALF * HALF, HALF))
    })
}

/// One instruction on two operands in this order, and its immediate.
fn single(picks: Picks, has_blend: bool) -> Option<(Opcode, Option<u8>)> {
    let interleaved =
        |from: u8| fits(picks, |at| at % 2 * B + at / HALF * HALF + at % HALF / 2 + from);
    let blend = || immediate(picks, |at, pick| (at, group(at, pick, B)));
    let shufpd = || {
        let offset = |at: u8, pick| within(pick, at / 2 % 2 * B + at / HALF * HALF, HALF);
        immediate(picks, |at, pick| {
            (at / 2, offset(at, pick).and_then(|offset| group(at, offset, 2)))
        })
    };
    Some(match () {
        _ if let Some(bits) = blend().filter(|_| has_blend) => (VBLENDPS, Some(bits)),
        _ if interleaved(0) => (VUNPCKLPS, None),
        _ if interleaved(2) => (VUNPCKHPS, None),
        _ if let Some(bits) = shufps(picks) => (VSHUFPS, Some(bits)),
        _ if let Some(bits) = shufpd() => (VSHUFPD, Some(bits)),
        _ if fits(picks, |at| at / HALF * B + at % HALF) => (VINSERTF128, Some(1)),
        _ => return None,
    })
}

/// `picks` as a `vshufps` followed by a permutation of pairs of words.
fn shufps_then_pairs(picks: Picks) -> Option<(Picks, Picks)> {
    let (mut first, mut second) = ([ANY; WORDS], [ANY; WORDS]);
    for (at, pick) in wanted(picks) {
        let middle = pick % B / HALF * HALF + pick / B * 2 + at % 2;
        claim(&mut first[usize::from(middle)], pick)?;
        second[usize::from(at)] = middle;
    }
    (shufps(first).is_some() && pairs(second).is_some()).then_some((first, second))
}

/// `picks` as a blend followed by a shuffle of one register.
fn blend_then_one(picks: Picks) -> Option<(Picks, Picks)> {
    let mut first = [ANY; WORDS];
    for (_, pick) in wanted(picks) {
        claim(&mut first[usize::from(pick % B)], pick)?;
    }
    Some((first, map(picks, |pick| pick % B)))
}

fn pairs(picks: Picks) -> Option<u8> {
    immediate(picks, |at, pick| (at / 2 * 2, group(at, pick, 2)))
}

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, to: VReg, picks: lir::Picks, a: Value, b: Value) {
        const SECOND: u8 = lir::WORDS as u8;
        let picks = map(picks, |pick| if a == b { pick % SECOND } else { pick });
        if wanted(picks).any(|(at, pick)| at >= B || pick % SECOND >= B) {
            return self.shuffle_wide(to, picks, a, b);
        }
        let picks = map(std::array::from_fn(|at| picks[at]), |pick| pick / SECOND * B + pick % B);
        if a == b {
            self.shuffle_one(to, picks, Input::Value(a));
        } else {
            self.shuffle_two(to, picks, Input::Value(a), Input::Value(b));
        }
    }

    fn upper_half(&mut self, to: VReg, vector: Operand) {
        self.push(
            Inst::new(VEXTRACTF128.holding(32))
                .reg(vector)
                .rm_register(Operand::reg_def(to))
                .byte(1),
        );
    }

    pub(super) fn input_register(&mut self, bytes: u32, input: Input) -> Operand {
        match input {
            Input::Value(value) => self.register(Type::I32.with_lanes(bytes as u8 / 4), value),
            Input::Temporary(register) => Operand::reg_use(register),
        }
    }

    pub(super) fn input_source(&mut self, bytes: u32, input: Input) -> Rm<Operand> {
        match input {
            Input::Value(value) => self.source(Type::F32.with_lanes(bytes as u8 / 4), value),
            Input::Temporary(register) => anywhere(register),
        }
    }

    fn shuffle_one(&mut self, to: VReg, picks: Picks, a: Input) {
        let size = bytes(picks);
        let in_halves = |at: u8, pick| within(pick, at / HALF * HALF, HALF);
        let unary = |this: &mut Self, opcode: Opcode, read| {
            Inst::new(opcode.holding(size)).reg(Operand::reg_def(to)).rm(this.input_source(read, a))
        };
        let inst =
            if let Some(bits) = immediate(picks, |at, pick| (at % HALF * 2, in_halves(at, pick))) {
                unary(self, VPSHUFD, size).byte(bits)
            } else if fits(picks, |_| 0) {
                unary(self, VBROADCASTSS, 4)
            } else if fits(picks, |at| at % 2) {
                unary(self, VPBROADCAST.on(Type::I64), 8)
            } else if fits(picks, |at| at + HALF) {
                let a = self.input_register(size, a);
                return self.upper_half(to, a);
            } else if let Some(folded) = fold_halves(picks).filter(|_| !self.has_evex) {
                let low = self.input_register(size, a);
                let high = self.vector_temporary(|this, high| this.upper_half(high, low));
                return self.shuffle_two(
                    to,
                    folded,
                    Input::Temporary(low.vreg()),
                    Input::Temporary(high),
                );
            } else if fits(picks, |at| at % HALF) {
                let a = self.input_register(16, a);
                binary(VINSERTF128.holding(size), to, a, Rm::Register(a)).byte(1)
            } else if wanted(picks).all(|(at, pick)| in_halves(at, pick).is_some()) {
                binary(
                    VPERMILPS.holding(size),
                    to,
                    self.input_register(size, a),
                    self.pooled(&picks.map(u32::from)),
                )
            } else if let Some(bits) = pairs(picks) {
                unary(self, VPERMPD, size).byte(bits)
            } else {
                return self.permute_words(to, size, &picks, [a]);
            };
        self.push(inst);
    }

    fn shuffle_two(&mut self, to: VReg, picks: Picks, a: Input, b: Input) {
        let orders = [(picks, a, b), (map(picks, |pick| pick ^ B), b, a)];
        let halves = immediate(picks, |at, pick| (at / HALF * 4, group(at, pick, HALF)));
        let direct =
            orders.iter().find_map(|&(picks, a, b)| Some((single(picks, !self.has_evex)?, a, b)));
        let direct = direct
            .or(halves.filter(|_| !self.has_evex).map(|bits| ((VPERM2F128, Some(bits)), a, b)));
        if let Some(((opcode, bits), a, b)) = direct {
            let size = bytes(picks);
            let read = if opcode == VINSERTF128 { 16 } else { size };
            let inst = binary(
                opcode.holding(size),
                to,
                self.input_register(read, a),
                self.input_source(read, b),
            );
            return self.push(bits.into_iter().fold(inst, Inst::byte));
        }
        if self.has_evex {
            let size = bytes(picks);
            return self.permute_words(
                to,
                size,
                &map(picks, |pick| pick / B * size as u8 / 4 + pick % B),
                [a, b],
            );
        }
        if let Some((first, second)) = shufps_then_pairs(picks).or_else(|| blend_then_one(picks)) {
            let middle =
                self.vector_temporary(|this, middle| this.shuffle_two(middle, first, a, b));
            return self.shuffle_one(to, second, Input::Temporary(middle));
        }
        let [a, b] = orders.map(|(picks, input, _)| {
            let own = map(picks, |pick| if pick < B { pick } else { ANY });
            if fits(own, |at| at) {
                return input;
            }
            Input::Temporary(
                self.vector_temporary(|this, moved| this.shuffle_one(moved, own, input)),
            )
        });
        let blend = |at: usize| if picks[at] == ANY { ANY } else { picks[at] / B * B + at as u8 };
        self.shuffle_two(to, std::array::from_fn(blend), a, b);
    }
}

/// A shuffle into the lower half, as one instruction on the two halves of its operand.
fn fold_halves(picks: Picks) -> Option<Picks> {
    let folded = map(picks, |pick| pick / HALF * B + pick % HALF);
    (bytes(folded) == 16 && single(folded, true).is_some()).then_some(folded)
}
