//! The one pass over a module's words that fills its index.

use std::sync::Arc;

use gantry_ir::{Error, Result, Space};
use spirv::{
    AddressingModel, Capability, Decoration, ExecutionModel, FunctionControl, LinkageType,
    MemoryModel, Op, OpenclStd100Op, StorageClass,
};

use super::binary::{HEADER_WORDS, id_bound};
use super::types::space_of;
use super::{
    Constant, ConstantValue, Decorations, Definition, Definitions, EntryPoint, Function,
    Instruction, Intrinsic, Linkage, Module, Parameter, SpecConstant, TypeInfo, TypeKind, Variable,
};

/// The most that one module's program-scope variables may take.
const MAX_DATA_BYTES: u64 = 1 << 36;

impl Module {
    pub fn parse(words: Arc<[u32]>) -> Result<Self> {
        let definitions = Definitions::new(id_bound(&words)?, words.len());
        let mut module = Self { words: words.clone(), definitions, ..Self::default() };
        let mut position = HEADER_WORDS;
        let mut has_memory_model = false;
        while position < words.len() {
            let inst = Instruction::at(&words, position)?;
            has_memory_model |= inst.op == Op::MemoryModel;
            let next = match inst.op {
                Op::Function => module.scan_function(&words, inst),
                _ => module.declare(inst).map(|()| inst.end),
            };
            position = next.map_err(|error| inst.blame(error))?;
        }
        if !has_memory_model {
            return Err(invalid!("the module has no OpMemoryModel"));
        }
        Ok(module)
    }

    fn declare(&mut self, inst: Instruction<'_>) -> Result<()> {
        match inst.op {
            Op::Nop | Op::Extension | Op::ModuleProcessed => {}
            Op::Capability => self.capabilities.push(inst.enumerant(0, Capability::from_u32)?),
            Op::Source => self.sources.extend(inst.optional(2).map(|file| (file, inst.position))),
            Op::SourceContinued | Op::SourceExtension | Op::Line | Op::NoLine => {}
            Op::MemberName | Op::MemberDecorate | Op::GroupMemberDecorate => {}
            Op::DecorateString | Op::MemberDecorateString | Op::DecorationGroup => {}
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => {}
            // Assembly is refused only where a kernel reaches it.
            Op::AsmTargetINTEL | Op::AsmINTEL => {}
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                if self.definitions.get(inst.word(2)?) == Definition::IgnoredInstructions => {}
            Op::MemoryModel => check_memory_model(inst)?,
            Op::ExtInstImport => self.definitions.add(inst.word(0)?, instruction_set(inst)?)?,
            Op::Name => _ = self.names.insert(inst.word(0)?, inst.position),
            Op::String => _ = self.strings.insert(inst.word(0)?, inst.string(1)?.0),
            Op::EntryPoint => {
                if inst.enumerant(0, ExecutionModel::from_u32)? != ExecutionModel::Kernel {
                    return Err(invalid!("the entry point is a shader, not a kernel"));
                }
                let (function, (name, _)) = (inst.word(1)?, inst.string(2)?);
                self.entry_points.push(EntryPoint { name, function });
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.execution_modes.entry(inst.word(0)?).or_default().push(inst.position);
            }
            Op::Decorate | Op::DecorateId => self.decorate(inst)?,
            Op::GroupDecorate => {
                let group = self.decorations(inst.word(0)?);
                for &target in inst.skip(1).operands {
                    self.decorations.entry(target).or_default().join(group);
                }
            }
            Op::Variable => self.declare_variable(inst)?,
            Op::TypeForwardPointer => {
                let id = inst.word(0)?;
                self.definitions.add(id, Definition::ForwardPointer(self.types.len() as u32))?;
                self.types.push(TypeInfo::pointer(inst.enumerant(1, StorageClass::from_u32)?, 0)?);
            }
            op if op.is_type() => self.declare_type(inst)?,
            Op::Undef | Op::ConstantFunctionPointerINTEL => self.declare_constant(inst)?,
            op if op.is_constant() => self.declare_constant(inst)?,
            _ => return Err(invalid!("it is not supported outside a function")),
        }
        Ok(())
    }

    fn decorate(&mut self, inst: Instruction<'_>) -> Result<()> {
        let [target, decoration] = inst.words()?;
        match Decoration::from_u32(decoration) {
            Some(Decoration::LinkageAttributes) => {
                self.linkage.insert(target, Linkage::parse(inst.skip(2))?);
            }
            Some(known) => self.decorations.entry(target).or_default().add(known, inst.skip(2))?,
            None => {}
        }
        Ok(())
    }

    fn declare_type(&mut self, inst: Instruction<'_>) -> Result<()> {
        let id = inst.word(0)?;
        let ty = self.parse_type(id, inst.skip(1))?;
        if let (Definition::ForwardPointer(_), Op::TypePointer) =
            (self.definitions.get(id), inst.op)
        {
            self.definitions.replace(id, Definition::None)?;
        }
        self.definitions.add(id, Definition::Type(self.types.len() as u32))?;
        self.has_irregular_integers |= ty.irregular_bits.is_some();
        self.types.push(ty);
        Ok(())
    }

    fn declare_constant(&mut self, inst: Instruction<'_>) -> Result<()> {
        let [ty, id] = inst.words()?;
        let constant = self.parse_constant(ty, inst.skip(2))?;
        self.definitions.add(id, Definition::Constant(self.constants.len() as u32))?;
        self.constants.push(constant);
        if let Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse = inst.op
            && let Some(id) = self.decorations(id).spec_id
        {
            let (size, is_bool) = (self.ty(ty)?.size as usize, inst.op != Op::SpecConstant);
            self.spec_constants.push(SpecConstant { id, position: inst.position, size, is_bool });
        }
        Ok(())
    }

    fn declare_variable(&mut self, inst: Instruction<'_>) -> Result<()> {
        let [ty, id] = inst.words()?;
        let import = self.linkage.get(&id).filter(|it| it.kind == LinkageType::Import);
        let import = import.map(|linkage| linkage.name.as_str());
        if let Some(Intrinsic::BuiltIn(named)) = import.and_then(Intrinsic::named) {
            self.decorations.entry(id).or_default().built_in.get_or_insert(named);
        }
        let Decorations { built_in, is_read_only, .. } = self.decorations(id);
        let space = match inst.enumerant(2, StorageClass::from_u32)? {
            // LLVM's translator puts the tables that its optimiser makes here.
            StorageClass::Function => Space::Constant,
            StorageClass::Private if is_read_only => Space::Constant,
            StorageClass::Generic | StorageClass::Input if built_in.is_none() => {
                return Err(invalid!("a variable at program scope cannot have this storage class"));
            }
            class => space_of(class)?,
        };
        // C++ expects a linker to define this byte, whose address stands for the program.
        if import == Some("__dso_handle") {
            self.linkage.remove(&id);
        }
        let content = self.pointee(self.ty(ty)?)?;
        let (size, align) = (content.size, self.alignment(id, content)?);
        let is_import = self.linkage.get(&id).is_some_and(|it| it.kind == LinkageType::Import);
        let mut offset = None;
        if space != Space::Local && built_in.is_none() && !is_import {
            let is_private = space == Space::Private;
            let used = if is_private { &mut self.private_bytes } else { &mut self.data_bytes };
            let start = used.next_multiple_of(align.into());
            (offset, *used) = (Some(start), start + size);
            if *used > MAX_DATA_BYTES {
                return Err(Error::Resources("the program-scope variables are too large".into()));
            }
        }
        let (index, address) = (self.variables.len() as u32, self.constants.len() as u32);
        self.definitions.add(id, Definition::Variable { index, address })?;
        let initializer = inst.optional(3);
        self.variables.push(Variable { space, size, align, initializer, offset });
        let value = ConstantValue::Address { variable: id, offset: 0 };
        self.constants.push(Constant { ty, value });
        Ok(())
    }

    /// Gives the position after the function.
    fn scan_function(&mut self, words: &[u32], header: Instruction<'_>) -> Result<usize> {
        let [result, id, control, signature] = header.words()?;
        if !matches!(self.ty(signature)?.kind, TypeKind::Function) {
            return Err(invalid!("%{signature} is not a function type"));
        }
        let mut function = Function {
            result,
            control: FunctionControl::from_bits_retain(control),
            parameters: Vec::new(),
            body: None,
            references: Vec::new(),
            enqueues: Vec::new(),
            private_bytes: 0,
            uses_printf: false,
            uses_queues: false,
        };
        let mut inst = Instruction::at(words, header.end)?;
        while inst.op != Op::FunctionEnd {
            self.note(&mut function, inst).map_err(|error| inst.blame(error))?;
            inst = Instruction::at(words, inst.end)?;
        }
        self.definitions.add(id, Definition::Function(self.functions.len() as u32))?;
        self.functions.push(function);
        Ok(inst.end)
    }

    fn note(&self, function: &mut Function, inst: Instruction<'_>) -> Result<()> {
        match inst.op {
            Op::Function => return Err(invalid!("the function before it has no end")),
            Op::FunctionParameter => {
                let [ty, id] = inst.words()?;
                function.parameters.push(Parameter { id, ty });
            }
            Op::Label => _ = function.body.get_or_insert(inst.position),
            Op::FunctionCall => function.references.push(inst.word(2)?),
            Op::EnqueueKernel => function.enqueues.push(inst.position),
            Op::EnqueueMarker
            | Op::GetDefaultQueue
            | Op::CreateUserEvent
            | Op::IsValidEvent
            | Op::RetainEvent
            | Op::ReleaseEvent
            | Op::SetUserEventStatus
            | Op::CaptureEventProfilingInfo => function.uses_queues = true,
            Op::Variable => {
                let size = self.pointee(self.ty(inst.word(0)?)?)?.size;
                function.private_bytes = function.private_bytes.saturating_add(size);
            }
            Op::ExtInst if self.is_ignored(inst) => return Ok(()),
            Op::ExtInst => function.uses_printf |= inst.word(3)? == OpenclStd100Op::printf as u32,
            _ => {}
        }
        for constant in inst.uses().iter().filter_map(|&id| self.find_constant(id)) {
            if let ConstantValue::Address { variable, .. } = constant.value {
                function.references.push(variable);
            }
        }
        Ok(())
    }
}

fn check_memory_model(inst: Instruction<'_>) -> Result<()> {
    let addressing = inst.enumerant(0, AddressingModel::from_u32)?;
    match (addressing, inst.enumerant(1, MemoryModel::from_u32)?) {
        (AddressingModel::Physical64, MemoryModel::OpenCL) => Ok(()),
        (_, memory) => {
            Err(invalid!("the device needs Physical64 OpenCL, not {addressing:?} {memory:?}"))
        }
    }
}

fn instruction_set(inst: Instruction<'_>) -> Result<Definition> {
    match inst.string(1)?.0.as_str() {
        "OpenCL.std" => Ok(Definition::OpenClInstructions),
        "DebugInfo" | "OpenCL.DebugInfo.100" | "SPIRV.debug" => Ok(Definition::IgnoredInstructions),
        name if name.starts_with("NonSemantic.") => Ok(Definition::IgnoredInstructions),
        name => Err(invalid!("the instruction set '{name}' is not supported")),
    }
}
