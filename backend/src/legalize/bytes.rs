//! Moves lanes of 8 and 16 bits between registers, by the cheapest means that will do.
//!
//! Most machines move bytes only within each *chunk* of 16, and whole words anywhere.

use gantry_ir::{BinOp, Scalar, Type};

use super::builder::Builder;
use super::lanes::MIN_REGISTER_BYTES;
use crate::lir::{Op, Value};

const CHUNK: u8 = MIN_REGISTER_BYTES as u8;

/// The pick that clears a byte.
const ZERO: u8 = 0x80;

/// A register, and a lane or a byte of it.
type Origin = (Value, u8);

impl Builder {
    /// A register of type `ty` that starts with `lanes`.
    pub fn assemble_narrow(&mut self, ty: Type, lanes: &[Origin]) -> Value {
        let size = ty.scalar.bytes() as u8;
        let bytes_of =
            |&(vector, lane): &Origin| (0..size).map(move |it| (vector, lane * size + it));
        let bytes: Vec<Origin> = lanes.iter().flat_map(bytes_of).collect();
        let is_whole = |word: &[Origin]| {
            (0..).zip(word).all(|(at, &byte)| byte == (word[0].0, word[0].1 / 4 * 4 + at))
        };
        let is_in_one_chunk = |word: &[Origin]| word.iter().all(|&it| chunk(it) == chunk(word[0]));
        let words = Type::I32.with_lanes(ty.bytes() as u8 / 4);
        if bytes.chunks(4).all(is_whole) {
            let origins = bytes.chunks(4).map(|word| (word[0].0, word[0].1 / 4));
            return self.assemble_words(words, (0..).zip(origins));
        }
        let is_in_place = (0..).zip(&bytes).all(|(at, &it)| chunk(it) == (bytes[0].0, at / CHUNK));
        if self.has(Op::PermuteTwo, ty) && !is_in_place {
            self.permute_sources(ty, lanes)
        } else if !is_in_place
            && bytes.chunks(4).all(is_in_one_chunk)
            && let Some(vector) = self.pick_then_move(words, &bytes)
        {
            vector
        } else {
            self.move_then_pick(words, &bytes)
        }
    }

    /// With one full permutation for each source after the first.
    fn permute_sources(&mut self, ty: Type, lanes: &[Origin]) -> Value {
        let reach = lanes.iter().map(|&(_, lane)| lane + 1).fold(ty.lanes, u8::max);
        let ty = self.shape(ty.scalar, reach).register;
        let sources = distinct(lanes.iter().map(|&(vector, _)| vector));
        let (mut vector, mut picks) = (sources[0], lanes.iter().map(|it| it.1).collect::<Vec<_>>());
        if sources.len() == 1 {
            let indices = self.table(ty, picks.into_iter().map(u64::from));
            return self.emit(Op::Permute, ty, &[vector, indices]);
        }
        for &other in &sources[1..] {
            let pick = |(&(from, lane), &pick): (&Origin, &u8)| {
                if from == other { ty.lanes + lane } else { pick }
            };
            let indices = self.table(ty, lanes.iter().zip(&picks).map(pick).map(u64::from));
            vector = self.emit(Op::PermuteTwo, ty, &[vector, other, indices]);
            picks = (0..ty.lanes).collect();
        }
        vector
    }

    /// Makes each word within the chunk that its bytes are in, and then moves the words. `None` if
    /// the chunks at some position have more words to make than one has room for.
    fn pick_then_move(&mut self, words: Type, bytes: &[Origin]) -> Option<Value> {
        let (mut taken, mut slots) = ([0; 4], Vec::new());
        for word in bytes.chunks(4) {
            let (position, count) = (word[0].1 / CHUNK, &mut taken[usize::from(word[0].1 / CHUNK)]);
            slots.push((*count < 4).then_some(position * 4 + *count)?);
            *count += 1;
        }
        let wide = self.shape(Scalar::I8, (slots.iter().max()? + 1) * 4).register;
        let mut all = None;
        for source in distinct(bytes.iter().map(|&(vector, _)| vector)) {
            let mut picks = vec![ZERO; wide.lanes.into()];
            for (word, &slot) in bytes.chunks(4).zip(&slots).filter(|(word, _)| word[0].0 == source)
            {
                for (pick, &(_, byte)) in picks[4 * usize::from(slot)..].iter_mut().zip(word) {
                    *pick = byte % CHUNK;
                }
            }
            all = Some(self.add_picked(wide, all, source, picks));
        }
        let all = all?;
        Some(self.assemble_words(words, (0..).zip(slots.into_iter().map(|slot| (all, slot)))))
    }

    /// In each round, brings one more chunk under each of the result's, and picks from that.
    fn move_then_pick(&mut self, words: Type, bytes: &[Origin]) -> Value {
        let ty = Type::I8.with_lanes(words.bytes() as u8);
        let needs: Vec<_> = bytes
            .chunks(CHUNK.into())
            .map(|own| distinct(own.iter().copied().map(chunk)))
            .collect();
        let mut all = None;
        for round in 0..needs.iter().map(Vec::len).max().unwrap_or(0) {
            let moves = (0..).zip(&needs).filter_map(|(to, needs)| Some((to, *needs.get(round)?)));
            let moves = moves.flat_map(|(to, (vector, from)): (u8, Origin)| {
                (0..4).map(move |word| (4 * to + word, (vector, 4 * from + word)))
            });
            let moved = self.assemble_words(words, moves);
            let pick = |(at, &byte): (usize, &Origin)| {
                let is_here = needs[at / usize::from(CHUNK)].get(round) == Some(&chunk(byte));
                if is_here { byte.1 % CHUNK } else { ZERO }
            };
            all =
                Some(self.add_picked(ty, all, moved, bytes.iter().enumerate().map(pick).collect()));
        }
        all.expect("there is a lane")
    }

    fn add_picked(
        &mut self,
        ty: Type,
        so_far: Option<Value>,
        from: Value,
        picks: Vec<u8>,
    ) -> Value {
        let picks = self.table(ty, picks.into_iter().map(u64::from));
        let picked = self.emit(Op::PickBytes, ty, &[from, picks]);
        so_far.map_or(picked, |so_far| self.binary(BinOp::Or, ty, so_far, picked))
    }
}

/// The register of a byte, and which chunk of it.
fn chunk((vector, byte): Origin) -> Origin {
    (vector, byte / CHUNK)
}

/// In the order in which they first come.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}
