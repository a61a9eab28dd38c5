//! Interned spellings of identifiers and literals.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::token::Keyword;

/// A spelling. Symbols are dense, so a `Vec` indexed by [`Symbol::index`] is the quickest map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);

impl Symbol {
    /// The empty spelling, which punctuators and the end of input carry.
    pub const EMPTY: Symbol = Symbol(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The keyword that this spells in some version of the language.
    pub fn keyword(self) -> Option<Keyword> {
        Keyword::SPELLINGS.get(self.index().wrapping_sub(1)).map(|&(_, keyword)| keyword)
    }
}

/// The spellings of one build, end to end in one string.
pub struct Interner {
    text: String,
    /// Symbol `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    /// Open addressing, at most half full. `Symbol::EMPTY` marks a free slot.
    slots: Vec<(u32, Symbol)>,
}

impl Default for Interner {
    fn default() -> Self {
        let mut interner = Interner {
            text: String::with_capacity(2048),
            bounds: vec![0, 0],
            slots: vec![(0, Symbol::EMPTY); 512],
        };
        for (spelling, _) in Keyword::SPELLINGS {
            interner.intern(spelling);
        }
        interner
    }
}

impl Interner {
    pub fn intern(&mut self, text: &str) -> Symbol {
        self.intern_bytes(text.as_bytes())
    }

    /// Interns UTF-8, which is only decoded the first time it is seen.
    pub fn intern_bytes(&mut self, bytes: &[u8]) -> Symbol {
        if bytes.is_empty() {
            return Symbol::EMPTY;
        }
        let mut hasher = FxHasher::default();
        hasher.write(bytes);
        let hash = hasher.finish() as u32;
        let mut slot = hash as usize;
        loop {
            slot &= self.slots.len() - 1;
            match self.slots[slot] {
                (_, Symbol::EMPTY) => break,
                (known, symbol)
                    if known == hash && self.text.as_bytes()[self.range(symbol)] == *bytes =>
                {
                    return symbol;
                }
                _ => slot += 1,
            }
        }
        let symbol = Symbol(self.count() as u32);
        self.text.push_str(&String::from_utf8_lossy(bytes));
        self.bounds.push(self.text.len() as u32);
        self.slots[slot] = (hash, symbol);
        if self.count() * 2 > self.slots.len() {
            self.grow();
        }
        symbol
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        &self.text[self.range(symbol)]
    }

    fn range(&self, symbol: Symbol) -> std::ops::Range<usize> {
        self.bounds[symbol.index()] as usize..self.bounds[symbol.index() + 1] as usize
    }

    /// One more than the greatest [`Symbol::index`] so far.
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    fn grow(&mut self) {
        let mut slots = vec![(0, Symbol::EMPTY); self.slots.len() * 4];
        let mask = slots.len() - 1;
        for &(hash, symbol) in self.slots.iter().filter(|(_, symbol)| *symbol != Symbol::EMPTY) {
            let mut slot = hash as usize & mask;
            while slots[slot].1 != Symbol::EMPTY {
                slot = (slot + 1) & mask;
            }
            slots[slot] = (hash, symbol);
        }
        self.slots = slots;
    }
}
