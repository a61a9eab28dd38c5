//! Data that is attached to objects from outside, and keeps none of them alive.

use std::sync::{Arc, Weak};

use rustc_hash::FxHashMap;

/// By address, which the weak reference keeps from being reused.
pub struct Attached<K, V>(FxHashMap<usize, (Weak<K>, V)>);

impl<K, V> Default for Attached<K, V> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K, V> Attached<K, V> {
    pub fn get(&mut self, object: &Arc<K>) -> Option<&mut V> {
        self.0.get_mut(&Arc::as_ptr(object).addr()).map(|(_, value)| value)
    }

    pub fn get_or_insert(&mut self, object: &Arc<K>, make: impl FnOnce() -> V) -> &mut V {
        if self.0.len() == self.0.capacity() {
            self.retain(|_| true);
            // Room for as many again makes the sweeps cost a constant for each entry.
            self.0.reserve(self.0.len());
        }
        let entry = self.0.entry(Arc::as_ptr(object).addr());
        &mut entry.or_insert_with(|| (Arc::downgrade(object), make())).1
    }

    /// Also drops the data of the objects that are gone.
    pub fn retain(&mut self, keep: impl Fn(&V) -> bool) {
        self.0.retain(|_, (object, value)| object.strong_count() > 0 && keep(value));
    }
}
