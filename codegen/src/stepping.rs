//! Makes baseline code that a debugger can step through, and in which it can find each variable.
//!
//! ```text
//! mark[declare x] &x; mark[statement]; v1 = load &x
//! =>  store table[0], &x; mark[0] table; v1 = load &x
//! ```
//!
//! Variables move about in scratch memory, from item to item and call to call. So each function has
//! a table of their addresses, and each statement leaves the table's address in the machine's frame,
//! where DWARF can name it. Being in the table also keeps a variable from being promoted.
//!
//! [`prepare`] runs on the module as it was read, and [`anchor`] after inlining.
//! Leaves: one kind of mark, and in the column of each location the index of its [`Scope`].

use gantry_ir::symbols::{
    self, BlockId, Heading, Mark, Scope, Symbols, Variable, VariableId, mark,
};
use gantry_ir::{
    Block, Builder, Cfg, EntitySet, FuncId, Function, Inlining, Location, Module, Op, Query,
    SecondaryMap, Slot, SlotData, Space, Type, Value,
};
use rustc_hash::FxHashMap;

const ADDRESS_BYTES: u32 = 8;

type InDimension = fn(u8) -> Query;

/// What a debugger has in place of the work-item functions, which it cannot call.
const IDS: [(&str, InDimension); 3] = [
    ("__global_id", Query::GlobalId),
    ("__local_id", Query::LocalId),
    ("__group_id", Query::GroupId),
];

/// Only what is inlined can know its work-item. If inlining all would give more instructions than
/// this, only the kernel has the ids.
const MAX_INLINED: usize = 100_000;

/// Gives the source's functions their ids, and marks the calls of them, which may be inlined.
pub fn prepare(module: &mut Module, symbols: &mut Symbols) {
    let is_small = inlined_size(module, Module::ENTRY, &mut SecondaryMap::new()) <= MAX_INLINED;
    let mut with_ids = EntitySet::new();
    with_ids.insert(Module::ENTRY);
    let mut headings = SecondaryMap::<FuncId, Option<Heading>>::new();
    for (id, function) in &mut module.functions {
        let first = function.values.values().find(|inst| matches!(inst.op, Op::Mark(_)));
        if let Some(first) = first.map(|inst| inst.location) {
            let known = Some(symbols.headings[id]).filter(|known| known.line != 0);
            let location = known.unwrap_or(first);
            headings[id] = Some(Heading { name: function.name.clone(), location });
            let asked = std::mem::replace(&mut function.inlining, Inlining::Never);
            with_ids.extend((is_small && asked != Inlining::Never).then_some(id));
        }
    }
    for (id, function) in &mut module.functions {
        for block in function.blocks.keys() {
            let insts = std::mem::take(&mut function.blocks[block].insts);
            let mut b = Builder::new(function, block);
            if block == b.function.entry {
                if let Some(heading) = &headings[id] {
                    mark(&mut b, symbols, Mark::Heading(heading.clone()), &[]);
                }
                if with_ids.contains(id) {
                    declare_ids(&mut b, symbols);
                }
            }
            for value in insts {
                let is_visible =
                    matches!(b.function.op(value), Op::Call(to) if headings[to].is_some());
                if !is_visible {
                    b.keep(value);
                    continue;
                }
                b.location = b.function.values[value].location;
                mark(&mut b, symbols, Mark::Enter, &[]);
                b.keep(value);
                mark(&mut b, symbols, Mark::Leave, &[]);
            }
        }
    }
}

fn inlined_size(
    module: &Module,
    id: FuncId,
    known: &mut SecondaryMap<FuncId, Option<usize>>,
) -> usize {
    if let Some(size) = known[id] {
        return size;
    }
    let sizes = module.functions[id].values.values().map(|inst| match inst.op {
        Op::Call(callee) => inlined_size(module, callee, known),
        _ => 1,
    });
    let size = sizes.fold(0, usize::saturating_add);
    *known[id].insert(size)
}

fn declare_ids(b: &mut Builder, symbols: &mut Symbols) {
    let size_t =
        symbols::Type::Basic { name: "size_t".into(), bytes: 8, encoding: gimli::DW_ATE_unsigned };
    let element = symbols.types.push(size_t);
    let ty = symbols.types.push(symbols::Type::Array(element, vec![3]));
    for (name, query) in IDS {
        let slot = b.function.slots.push(SlotData { name: name.into(), size: 3 * 8, align: 8 });
        let ids = slot_address(b, slot);
        for dim in 0..3 {
            let (at, id) = (b.ptr_offset(ids, 8 * i64::from(dim)), b.query(query(dim)));
            b.store(at, id);
        }
        let variable = Variable { name: name.into(), ty, block: None, is_parameter: false };
        let variable = symbols.variables.push(variable);
        mark(b, symbols, Mark::Declare(variable), &[ids]);
    }
}

fn slot_address(b: &mut Builder, slot: Slot) -> Value {
    b.emit(Op::SlotAddr(slot), Type::ptr(Space::Private), &[])
}

/// Gives the scopes of each function.
pub fn anchor(module: &mut Module, symbols: &Symbols) -> SecondaryMap<FuncId, Vec<Scope>> {
    let mut scopes = SecondaryMap::new();
    for (id, function) in &mut module.functions {
        if function.values.values().any(|inst| matches!(inst.op, Op::Mark(_))) {
            scopes[id] = Anchorer::run(function, symbols);
        }
    }
    scopes
}

/// Where in the source a walk is. Between a call and the callee's first statement, it is still in
/// the caller's scope, but what is declared belongs to the callee.
#[derive(Clone, Copy, Default)]
struct Position {
    scope: usize,
    frame: usize,
}

struct Anchorer<'a> {
    b: Builder<'a>,
    symbols: &'a Symbols,
    table: Slot,
    entries: u32,
    /// The entries that are known from the start, so that they can be read before the declaration.
    fixed: Vec<(u32, Op, Type)>,
    scopes: Vec<Scope>,
    blocks: FxHashMap<(usize, BlockId), usize>,
    globals: EntitySet<VariableId>,
    statements: u32,
}

impl<'a> Anchorer<'a> {
    fn run(function: &'a mut Function, symbols: &'a Symbols) -> Vec<Scope> {
        let (cfg, entry) = (Cfg::new(function), function.entry);
        let table =
            function.slots.push(SlotData { name: "".into(), size: 0, align: ADDRESS_BYTES });
        let mut this = Self {
            b: Builder::new(function, entry),
            symbols,
            table,
            entries: 0,
            fixed: Vec::new(),
            scopes: vec![Scope::default()],
            blocks: FxHashMap::default(),
            globals: EntitySet::new(),
            statements: 0,
        };
        // Calls nest, so every way into a block comes from the same frame.
        let mut starts = SecondaryMap::<Block, Option<Position>>::new();
        for &block in cfg.order() {
            let end = this.block(block, starts[block].unwrap_or_default());
            for next in this.b.function.successors(block) {
                starts[next].get_or_insert(end);
            }
        }

        let body = std::mem::take(&mut this.b.function.blocks[entry].insts);
        this.b.block = entry;
        for (index, op, ty) in std::mem::take(&mut this.fixed) {
            let address = this.b.emit(op, ty, &[]);
            this.fill(index, address);
        }
        this.b.function.blocks[entry].insts.extend(body);
        this.b.function.slots[table].size = (ADDRESS_BYTES * this.entries.max(1)).into();
        this.scopes
    }

    fn block(&mut self, block: Block, mut at: Position) -> Position {
        self.b.block = block;
        // The latest statement, so that one which only continues it gets no mark.
        let mut latest = None;
        for value in std::mem::take(&mut self.b.function.blocks[block].insts) {
            let (op, mut location) =
                (self.b.function.op(value), self.b.function.values[value].location);
            let meaning = if let Op::Mark(mark) = op {
                Some(&self.symbols.marks[mark as usize])
            } else {
                None
            };
            match meaning {
                Some(&Mark::Statement(block)) => {
                    at.scope = self.scope(at.frame, block);
                    location.column = at.scope as u16;
                    if latest.replace(location) != Some(location) {
                        self.start_statement(location);
                    }
                }
                Some(&Mark::Declare(variable)) => {
                    let scope = self.scope(at.frame, self.symbols.variables[variable].block);
                    self.declare(scope, variable, self.b.function.args(value)[0]);
                }
                Some(Mark::Enter) => {
                    let frame = self.scopes.len();
                    self.scopes.push(Scope {
                        parent: at.scope,
                        frame,
                        call: location,
                        ..Scope::default()
                    });
                    at.frame = frame;
                }
                Some(Mark::Heading(heading)) => {
                    self.scopes[at.frame].heading = Some(heading.clone())
                }
                Some(Mark::Leave) => {
                    let scope = self.scopes[at.frame].parent;
                    at = Position { scope, frame: self.scopes[scope].frame };
                    // The rest of the calling statement, for `finish` to stop at.
                    location.column = scope as u16;
                    self.start_statement(location);
                    latest = Some(location);
                }
                None => {
                    // Before the first statement, code belongs with the function's heading.
                    let is_placed = self.statements > 0 && location.line != 0;
                    self.b.function.values[value].location = match is_placed {
                        true => Location { column: at.scope as u16, ..location },
                        false => Location::default(),
                    };
                    self.b.keep(value);
                    self.note(value);
                    // What follows a barrier starts with another item's table in the frame.
                    latest = latest.filter(|_| op != Op::Barrier);
                }
            }
        }
        at
    }

    /// A variable outside the function is shown if the function names it.
    fn note(&mut self, value: Value) {
        if let Op::GlobalAddr(global) = self.b.function.op(value)
            && let Some(variable) = self.symbols.globals[global]
            && self.globals.insert(variable)
        {
            self.declare(0, variable, value);
        }
    }

    fn start_statement(&mut self, location: Location) {
        let table = slot_address(&mut self.b, self.table);
        let mark = self.b.emit(Op::Mark(self.statements), Type::VOID, &[table]);
        self.b.function.values[mark].location = location;
        self.statements += 1;
    }

    fn declare(&mut self, scope: usize, variable: VariableId, address: Value) {
        let index = self.entries;
        self.entries += 1;
        self.scopes[scope].variables.push((variable, index));
        match self.b.function.op(address) {
            op @ (Op::SlotAddr(_) | Op::GlobalAddr(_)) => {
                self.fixed.push((index, op, self.b.ty(address)))
            }
            _ => self.fill(index, address),
        }
    }

    fn fill(&mut self, index: u32, address: Value) {
        let table = slot_address(&mut self.b, self.table);
        let entry = self.b.ptr_offset(table, (ADDRESS_BYTES * index).into());
        self.b.store(entry, address);
    }

    /// The scope of `block` in one copy of its function. Those that a column cannot count are
    /// merged with the outermost.
    fn scope(&mut self, frame: usize, block: Option<BlockId>) -> usize {
        let around = std::iter::successors(block, |&block| self.symbols.blocks[block]);
        let (mut scope, mut missing) = (frame, Vec::new());
        for block in around {
            match self.blocks.get(&(frame, block)) {
                Some(&known) => {
                    scope = known;
                    break;
                }
                None => missing.push(block),
            }
        }
        for block in missing.into_iter().rev() {
            self.scopes.push(Scope { parent: scope, frame, ..Scope::default() });
            scope = self.scopes.len() - 1;
            self.blocks.insert((frame, block), scope);
        }
        if scope > u16::MAX.into() { 0 } else { scope }
    }
}
