//! Shuffles of 32-bit words in registers of 512 bits. Any is one permutation, but a pattern that
//! fits an immediate needs no register of indices.

use gantry_ir::Type;
use regalloc2::{Operand, VReg};

use super::super::code::Inst;
use super::super::opcodes::*;
use super::Selector;
use super::operands::binary;
use super::shuffle::{Input, fits, group, immediate, map, wanted, within};
use crate::lir::{ANY, Picks, Value, WORDS};

const BYTES: u32 = 4 * WORDS as u32;

/// The first pick that names a word of the second operand.
const B: u8 = WORDS as u8;

/// The words in 128 bits, and in 256.
const CHUNK: u8 = 4;
const HALF: u8 = 8;

/// One instruction on two operands in this order, its immediate, and how much it reads of the second.
fn single(picks: Picks) -> Option<(Opcode, Option<u8>, u32)> {
    let chunk = |at: u8| at / CHUNK * CHUNK;
    let interleaved = |from: u8| fits(picks, |at| at % 2 * B + chunk(at) + at % CHUNK / 2 + from);
    let in_chunks =
        |at: u8, pick| (at % CHUNK * 2, within(pick, at % CHUNK / 2 * B + chunk(at), CHUNK));
    let of_chunks = |at: u8, pick| {
        (at / CHUNK * 2, within(pick, at / HALF * B, B).and_then(|word| group(at, word, CHUNK)))
    };
    let inserted =
        |size: u8, place: u8| fits(picks, |at| if at / size == place { B + at % size } else { at });
    Some(match () {
        _ if interleaved(0) => (VUNPCKLPS, None, BYTES),
        _ if interleaved(2) => (VUNPCKHPS, None, BYTES),
        _ if let Some(bits) = immediate(picks, in_chunks) => (VSHUFPS, Some(bits), BYTES),
        _ if let Some(place) = (0..4).find(|&it| inserted(CHUNK, it)) => {
            (VINSERTF128, Some(place), 16)
        }
        _ if let Some(place) = (0..2).find(|&it| inserted(HALF, it)) => {
            (VINSERTF32X8, Some(place), 32)
        }
        _ if let Some(bits) = immediate(picks, of_chunks) => (VSHUFF32X4, Some(bits), BYTES),
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn shuffle_wide(&mut self, to: VReg, picks: Picks, a: Value, b: Value) {
        let [first, second] = [a, b].map(Input::Value);
        if a == b {
            return self.shuffle_wide_one(to, picks, first);
        }
        let orders = [(picks, first, second), (map(picks, |pick| pick ^ B), second, first)];
        let direct = orders.iter().find_map(|&(picks, a, b)| Some((single(picks)?, a, b)));
        let Some(((opcode, bits, read), a, b)) = direct else {
            return self.permute_words(to, BYTES, &picks, [first, second]);
        };
        let inst = binary(
            opcode.holding(BYTES),
            to,
            self.input_register(BYTES, a),
            self.input_source(read, b),
        );
        self.push(bits.into_iter().fold(inst, Inst::byte));
    }

    fn shuffle_wide_one(&mut self, to: VReg, picks: Picks, a: Input) {
        let def = Operand::reg_def(to);
        let extracted = |size: u8| {
            let is_part =
                |&part: &u8| wanted(picks).all(|(at, pick)| at < size && pick == part * size + at);
            (1..B / size).find(is_part)
        };
        let in_chunks = |at: u8, pick| (at % CHUNK * 2, within(pick, at / CHUNK * CHUNK, CHUNK));
        let of_chunks = |at: u8, pick| (at / CHUNK * 2, group(at, pick, CHUNK));
        let mut unary = |opcode: Opcode, read| {
            Inst::new(opcode.holding(BYTES)).reg(def).rm(self.input_source(read, a))
        };
        let inst = match () {
            _ if let Some(bits) = immediate(picks, in_chunks) => unary(VPSHUFD, BYTES).byte(bits),
            _ if fits(picks, |_| 0) => unary(VBROADCASTSS, 4),
            _ if fits(picks, |at| at % 2) => unary(VPBROADCAST.on(Type::I64), 8),
            _ if let Some(part) = extracted(CHUNK)
                .map(|it| (VEXTRACTF128, it))
                .or(extracted(HALF).map(|it| (VEXTRACTF32X8, it))) =>
            {
                Inst::new(part.0.holding(BYTES))
                    .reg(self.input_register(BYTES, a))
                    .rm_register(def)
                    .byte(part.1)
            }
            _ if let Some(bits) = immediate(picks, of_chunks) => {
                let a = self.input_register(BYTES, a);
                Inst::new(VSHUFF32X4.holding(BYTES)).reg(def).vvvv(a).rm_register(a).byte(bits)
            }
            _ => return self.permute_words(to, BYTES, &picks, [a]),
        };
        self.push(inst);
    }

    /// Any shuffle of one register of `bytes`, or with AVX-512 of two.
    pub(super) fn permute_words<const N: usize>(
        &mut self,
        to: VReg,
        bytes: u32,
        picks: &[u8],
        inputs: [Input; N],
    ) {
        let ty = Type::I32.with_lanes(bytes as u8 / 4);
        let words = std::array::from_fn(|at| {
            picks.get(at).filter(|&&it| it != ANY).map_or(0, |&it| it.into())
        });
        let indices = Operand::reg_use(
            self.vector_temporary(|this, to| this.vector_constant(to, bytes, words)),
        );
        let inst = match inputs[..] {
            [a, b] => Inst::new(VPERMI2.on(ty))
                .tied_reg(to, indices)
                .vvvv(self.input_register(bytes, a))
                .rm(self.input_source(bytes, b)),
            _ => binary(VPERM.on(ty), to, indices, self.input_source(bytes, inputs[0])),
        };
        self.push(inst);
    }
}
