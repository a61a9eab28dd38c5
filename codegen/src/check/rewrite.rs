//! Walks each function, and carries the companions of its values through variables and calls.
//!
//! A function takes the work-item's number, the companions of its parameters, and a place for those
//! of its result. The built-in library is trusted and left as it is, except where it is handed the
//! user's memory.
//!
//! The rewrite also takes away the optimiser's freedom to work out an address and its test
//! differently: no arithmetic promises not to wrap, and no value is undefined.

use std::ops::{Deref, DerefMut};

use gantry_abi::KernelInfo;
use gantry_abi::monitor::{Checks, Inventory};
use gantry_ir::{
    Args, Builder, Building, Cfg, EntityRef, EntitySet, FuncId, Function, Global, GlobalData,
    Location, Module, Op, PrimaryMap, SecondaryMap, Slot, SlotData, Space, Terminator, Type, Value,
    Variable, Wrap,
};
use gantry_spirv::{FunctionNotes, Notes};
use smallvec::SmallVec;

use super::emitter::Emitter;
use super::provenance::{Provenance, Subscripts};

/// What the functions of a kernel share.
pub struct Shared<'a> {
    pub kernel: &'a KernelInfo,
    pub globals: &'a PrimaryMap<Global, GlobalData>,
    /// That of each of `globals`, unless it is trusted.
    pub global_objects: SecondaryMap<Global, Option<gantry_abi::monitor::Object>>,
    checked: EntitySet<FuncId>,
}

pub struct Rewriter<'a> {
    emitter: Emitter<'a>,
    pub checks: Checks,
    pub shared: &'a Shared<'a>,
    pub notes: &'a FunctionNotes,
    /// A pointer that has none is trusted.
    pub provenances: SecondaryMap<Value, Option<Provenance>>,
    pub subscripts: SecondaryMap<Value, Subscripts>,
    /// A value that has none is sure to come from written memory.
    pub taints: SecondaryMap<Value, Option<Value>>,
    pub slots: SecondaryMap<Slot, Option<Provenance>>,
    /// The values that something uses.
    pub used: EntitySet<Value>,
    variables: SecondaryMap<Variable, SmallVec<[Variable; 5]>>,
    /// Where the companions of the result go.
    result_place: Option<Value>,
}

impl<'a> Deref for Rewriter<'a> {
    type Target = Emitter<'a>;

    fn deref(&self) -> &Emitter<'a> {
        &self.emitter
    }
}

impl DerefMut for Rewriter<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.emitter
    }
}

impl<'a> Building<'a> for Rewriter<'a> {
    fn builder(&mut self) -> &mut Builder<'a> {
        &mut self.b
    }
}

pub fn rewrite(module: &mut Module, notes: &Notes, kernel: &KernelInfo, inventory: &mut Inventory) {
    let checked = choose_functions(module, notes);
    let global_objects = super::provenance::declare_globals(&module.globals, notes, inventory);
    let shared = Shared { kernel, globals: &module.globals, global_objects, checked };
    for id in shared.checked.iter() {
        let function = &mut module.functions[id];
        let (cfg, params) = (Cfg::new(function), function.params().to_vec());
        let take = |&block| (block, std::mem::take(&mut function.blocks[block].insts));
        let blocks: Vec<_> = cfg.order().iter().map(take).collect();
        let mut used = EntitySet::new();
        for (block, insts) in &blocks {
            used.extend(insts.iter().flat_map(|&value| function.args(value)).copied());
            used.extend(function.blocks[*block].terminator.uses());
        }
        let item = (id != Module::ENTRY).then(|| function.add_param(function.entry, Type::I64));
        let mut rewriter = Rewriter {
            checks: inventory.checks,
            emitter: Emitter::new(function, inventory, item),
            shared: &shared,
            notes: &notes.functions[id],
            provenances: SecondaryMap::new(),
            subscripts: SecondaryMap::new(),
            taints: SecondaryMap::new(),
            slots: SecondaryMap::new(),
            used,
            variables: SecondaryMap::new(),
            result_place: None,
        };
        rewriter.declare_variables();
        rewriter.declare_slots();
        rewriter.receive(&params);
        for (block, insts) in blocks {
            rewriter.b.block = block;
            let terminator = std::mem::take(&mut rewriter.b.function.blocks[block].terminator);
            insts.into_iter().for_each(|value| rewriter.instruction(value));
            rewriter.terminator(terminator);
        }
    }
}

/// The user's functions, and for each of their calls that hands memory to the library, a copy of
/// the callee that has the call's location.
fn choose_functions(module: &mut Module, notes: &Notes) -> EntitySet<FuncId> {
    let reaches_memory = |function: &Function| {
        let space = |&param: &Value| function.ty(param).space();
        let is_shared = |space| !matches!(space, Space::Private | Space::Constant);
        !function.name.starts_with("__pipe")
            && function.params().iter().filter_map(space).any(is_shared)
    };
    let mut pending: Vec<FuncId> =
        module.functions.keys().filter(|&id| !notes.functions[id].is_library).collect();
    let mut checked = EntitySet::new();
    while let Some(id) = pending.pop() {
        checked.insert(id);
        for value in (0..module.functions[id].values.len()).map(Value::new) {
            let call = &module.functions[id].values[value];
            if let Op::Call(callee) = call.op
                && notes.functions[callee].is_library
                && reaches_memory(&module.functions[callee])
            {
                let mut copy = module.functions[callee].clone();
                copy.values.values_mut().for_each(|inst| inst.location = call.location);
                let copy = module.functions.push(copy);
                module.functions[id].values[value].op = Op::Call(copy);
                pending.push(copy);
            }
        }
    }
    checked
}

impl Rewriter<'_> {
    fn companion_types(&self, ty: Type) -> SmallVec<[Type; 5]> {
        let words = if is_address(ty) { Provenance::WORDS } else { 0 };
        let taint = (self.checks.uninit && !ty.is_void()).then(|| super::taint::type_for(ty));
        std::iter::repeat_n(Type::I64, words).chain(taint).collect()
    }

    fn companions(&mut self, value: Value) -> Args {
        let mut companions = Args::new();
        if is_address(self.b.ty(value)) {
            companions.extend(self.provenance_or_trust(value).words());
        }
        if self.checks.uninit {
            companions.push(self.taint_or_clean(value));
        }
        companions
    }

    /// Gives `value` the companions that `make` makes, from their position and type.
    fn adopt(&mut self, value: Value, mut make: impl FnMut(&mut Self, usize, Type) -> Value) {
        let types = self.companion_types(self.b.ty(value)).into_iter().enumerate();
        let mut companions: Args = types.map(|(index, ty)| make(self, index, ty)).collect();
        if self.checks.uninit {
            self.taints[value] = companions.pop();
        }
        self.provenances[value] = companions.first_chunk().copied().map(Provenance::from_words);
    }

    fn receive(&mut self, params: &[Value]) {
        let entry = self.b.function.entry;
        for &param in params {
            self.adopt(param, |this, _, ty| this.b.function.add_param(entry, ty));
        }
        if !self.companion_types(self.b.function.result).is_empty() {
            self.result_place = Some(self.b.function.add_param(entry, Type::ptr(Space::Private)));
        }
    }

    fn declare_variables(&mut self) {
        for variable in (0..self.b.function.variables.len()).map(Variable::new) {
            let ty = self.b.function.variables[variable];
            let types = self.companion_types(ty).into_iter();
            self.variables[variable] = types.map(|ty| self.b.variable(ty)).collect();
            let zero = self.b.int(ty, 0);
            self.assign(variable, zero);
            if let (true, Some(name)) = (self.checks.uninit, self.notes.variables.get(&variable)) {
                let unset = self.taint_of_unset(name, ty);
                let taint = *self.variables[variable].last().expect("the taint comes last");
                self.b.write(taint, unset);
            }
        }
    }

    fn assign(&mut self, variable: Variable, value: Value) {
        self.b.write(variable, value);
        for (index, companion) in self.companions(value).into_iter().enumerate() {
            let variable = self.variables[variable][index];
            self.b.write(variable, companion);
        }
    }

    fn defined(&mut self, value: Value) -> Value {
        let ty = self.b.ty(value);
        if self.b.function.op(value) == Op::Undef { self.b.int(ty, 0) } else { value }
    }

    fn instruction(&mut self, value: Value) {
        let mut inst = self.b.function.values[value].clone();
        inst.args.iter_mut().for_each(|arg| *arg = self.defined(*arg));
        inst.wrap = Wrap::MAY;
        // A branch has no location but that of the last instruction before it.
        if inst.location != Location::default() {
            self.b.location = inst.location;
        }
        self.b.function.values[value] = inst.clone();
        match inst.op {
            Op::Read(variable) => {
                self.b.keep(value);
                self.adopt(value, |this, index, _| {
                    let variable = this.variables[variable][index];
                    this.b.read(variable)
                });
            }
            Op::Write(variable) => self.assign(variable, inst.args[0]),
            Op::Call(callee) if self.shared.checked.contains(callee) => self.call(value),
            Op::Call(_) | Op::CallIndirect => self.call_trusted(value),
            Op::Load(_) | Op::Store(_) | Op::Atomic(_) => self.access(value, &inst),
            Op::MemCopy | Op::MemSet => self.bulk_access(value, &inst),
            _ => {
                self.b.keep(value);
                self.derive_provenance(value, &inst);
                self.derive_taint(value, &inst);
            }
        }
    }

    fn call(&mut self, call: Value) {
        let mut args = self.b.function.values[call].args.clone();
        let companions: Vec<Value> = args.iter().flat_map(|&arg| self.companions(arg)).collect();
        args.push(self.item);
        args.extend(companions);
        let bytes = self.companion_types(self.b.ty(call)).iter().map(|ty| ty.bytes()).sum();
        let place = (bytes > 0).then(|| self.temporary(bytes));
        args.extend(place);
        self.b.function.values[call].args = args;
        self.b.keep(call);
        if let Some(place) = place {
            self.adopt(call, |this, index, ty| {
                let at = this.b.ptr_offset(place, 8 * index as i64);
                this.b.load(ty, at)
            });
        }
    }

    fn call_trusted(&mut self, call: Value) {
        let inst = self.b.function.values[call].clone();
        inst.args.iter().for_each(|&arg| self.assume_written(arg));
        let pixel_taint = self.notes.values.get(&call).and_then(|&note| self.image_access(note));
        self.b.keep(call);
        self.derive_taint(call, &inst);
        if let Some(taint) = pixel_taint {
            self.add_taint(call, taint);
        }
    }

    fn terminator(&mut self, mut terminator: Terminator) {
        terminator.map_uses(|value| self.defined(value));
        match (&terminator, self.result_place) {
            (&Terminator::Branch(condition, _), _) => self.require_written(condition),
            (&Terminator::Return(Some(result)), Some(place)) => {
                for (companion, index) in self.companions(result).into_iter().zip(0..) {
                    let at = self.b.ptr_offset(place, 8 * index);
                    self.b.store(at, companion);
                }
            }
            _ => {}
        }
        self.b.terminate(terminator);
    }

    /// The address of new private memory for the checks' own use.
    pub fn temporary(&mut self, bytes: u32) -> Value {
        let slot =
            self.b.function.slots.push(SlotData { name: "".into(), size: bytes.into(), align: 8 });
        self.b.emit(Op::SlotAddr(slot), Type::ptr(Space::Private), &[])
    }

    /// A variable that holds zero, for a value that only some paths work out.
    pub fn zeroed_variable(&mut self, ty: Type) -> Variable {
        let (variable, zero) = (self.b.variable(ty), self.b.int(ty, 0));
        self.b.write(variable, zero);
        variable
    }
}

pub fn is_address(ty: Type) -> bool {
    ty.is_ptr() && !ty.is_vector()
}
