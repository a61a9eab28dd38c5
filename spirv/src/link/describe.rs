//! Finds a program's kernels, and works out what the host needs to know of each.

use gantry_abi::image::ImageDescriptor;
use gantry_abi::{ArgumentInfo, ArgumentKind, ImageShape, KernelInfo, SUB_GROUP_SIZES};
use gantry_ir::{Error, Result, Scalar, Space};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{ExecutionMode, Op};

use super::reach::Reach;
use super::{Origin, Program, Symbol};
use crate::parse::{Id, Instruction, Module, Parameter, TypeInfo, TypeKind};

const MAX_BLOCK_BYTES: u64 = 1 << 24;

/// The operand of `OpEnqueueKernel` that is the block's function.
const INVOKE_OPERAND: usize = 8;

/// What a producer says of kernels' arguments, in strings `<prefix>.<kernel>.<item>,<item>,`.
struct ArgumentLists<'m>(FxHashMap<&'m str, &'m str>);

impl<'m> ArgumentLists<'m> {
    fn new(module: &'m Module, prefix: &str) -> Self {
        let lists = module.strings.values().filter_map(|text| text.strip_prefix(prefix));
        Self(lists.filter_map(|list| list.split_once('.')).collect())
    }

    fn of(&self, kernel: &str) -> impl Iterator<Item = &'m str> + use<'m> {
        self.0.get(kernel).copied().unwrap_or_default().split_terminator(',')
    }
}

impl Program {
    pub(super) fn describe_kernels(&mut self) -> Result<()> {
        let mut reach = Reach::new(self);
        let (mut kernels, mut entries, mut names) = (Vec::new(), Vec::new(), FxHashSet::default());
        for (index, module) in self.modules.iter().enumerate() {
            let types = ArgumentLists::new(module, "kernel_arg_type.");
            let qualifiers = ArgumentLists::new(module, "kernel_arg_type_qual.");
            let hints = ArgumentLists::new(module, "kernel_vec_type_hint.");
            for entry in &module.entry_points {
                if !names.insert(&entry.name) {
                    return Err(invalid!("kernel '{}' is defined more than once", entry.name));
                }
                let symbol = Symbol { origin: Origin::Program(index), id: entry.function };
                let mut kernel = describe(module, symbol, entry.name.clone(), &mut reach)?;
                add_source_types(&mut kernel, &types, &qualifiers);
                if let Some(hint) = hints.of(&entry.name).next() {
                    kernel.vector_type_hint = Some(hint.into());
                }
                kernel.private_bytes =
                    kernel.private_bytes.saturating_add(self.private_block.bytes);
                kernels.push(kernel);
                entries.push(symbol);
            }
        }
        let (public_kernels, mut blocks) = (kernels.len(), FxHashMap::default());
        while let Some((origin, position)) = reach.enqueues.pop() {
            let id = self.module(origin)?.instruction(position)?.word(INVOKE_OPERAND)?;
            let symbol = self.resolve(Symbol { origin, id })?;
            if *blocks.entry(symbol).or_insert(kernels.len()) == kernels.len() {
                let module = self.module(symbol.origin)?;
                let name = module.name(symbol.id).unwrap_or_else(|| "block".into());
                kernels.push(describe(module, symbol, name, &mut reach)?);
                entries.push(symbol);
            }
        }
        kernels.iter_mut().for_each(|kernel| kernel.group_limits = self.settings.group_limits);
        (self.kernels, self.entries) = (kernels, entries);
        (self.public_kernels, self.blocks) = (public_kernels, blocks);
        Ok(())
    }
}

fn describe(
    module: &Module,
    symbol: Symbol,
    name: String,
    reach: &mut Reach,
) -> Result<KernelInfo> {
    let summary = reach.summarize(symbol)?;
    let mut kernel = KernelInfo {
        name,
        private_bytes: summary.private_bytes,
        uses_printf: summary.uses_printf,
        enqueues_kernels: summary.enqueues_kernels,
        local_bytes: reach.local_bytes(symbol)?,
        ..KernelInfo::default()
    };
    for &parameter in &module.function(symbol.id)?.parameters {
        add_argument(&mut kernel, module, parameter)?;
    }
    for &position in module.execution_modes.get(&symbol.id).into_iter().flatten() {
        let inst = module.instruction(position)?;
        add_mode(&mut kernel, module, inst).map_err(|error| inst.blame(error))?;
    }
    Ok(kernel)
}

fn add_mode(kernel: &mut KernelInfo, module: &Module, inst: Instruction<'_>) -> Result<()> {
    let number = |index| match inst.op {
        Op::ExecutionModeId => module.integer(inst.word(index)?),
        _ => inst.word(index).map(u64::from),
    };
    let size = || Ok(Some([number(2)?, number(3)?, number(4)?]));
    match ExecutionMode::from_u32(inst.word(1)?) {
        Some(ExecutionMode::LocalSize | ExecutionMode::LocalSizeId) => {
            kernel.required_group_size = size()?;
            if kernel.required_group_size.is_some_and(|size| size.contains(&0)) {
                return Err(invalid!("a work-group cannot be empty"));
            }
        }
        Some(ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId) => {
            kernel.hinted_group_size = size()?;
        }
        Some(ExecutionMode::VecTypeHint) => kernel.vector_type_hint = hinted_type(inst.word(2)?),
        Some(ExecutionMode::SubgroupSize) => match inst.word(2)? {
            size if SUB_GROUP_SIZES.contains(&size) => {
                kernel.required_sub_group_size = Some(size);
            }
            size => return Err(invalid!("the device has no sub-groups of {size}")),
        },
        Some(ExecutionMode::SubgroupsPerWorkgroup | ExecutionMode::SubgroupsPerWorkgroupId) => {
            kernel.required_sub_groups = Some(number(2)?);
        }
        Some(ExecutionMode::Initializer) if kernel.arguments.is_empty() => {
            kernel.is_initializer = true;
        }
        Some(ExecutionMode::Initializer) => {
            return Err(invalid!("an initializer has no arguments"));
        }
        Some(ExecutionMode::Finalizer) => {
            return Err(invalid!("kernels that run when the program ends are not supported"));
        }
        _ => {}
    }
    Ok(())
}

fn hinted_type(code: u32) -> Option<String> {
    const NAMES: [&str; 7] = ["char", "short", "int", "long", "half", "float", "double"];
    let name = NAMES.get(code as usize & 0xffff)?;
    Some(match code >> 16 {
        0 | 1 => (*name).into(),
        lanes => format!("{name}{lanes}"),
    })
}

fn add_argument(kernel: &mut KernelInfo, module: &Module, parameter: Parameter) -> Result<()> {
    let decorations = module.decorations(parameter.id);
    let mut ty = module.ty(parameter.ty)?;
    if decorations.is_by_value {
        ty = module.pointee(ty)?;
    }
    let kind = match (&ty.kind, ty.carrier.and_then(|ty| ty.space())) {
        _ if decorations.is_by_value => ArgumentKind::Value,
        (&TypeKind::Image { shape, access }, _) => ArgumentKind::Image { shape, access },
        (&TypeKind::Pipe(access), _) => ArgumentKind::Pipe(access),
        (TypeKind::Sampler, _) => ArgumentKind::Sampler,
        (TypeKind::Queue, _) => ArgumentKind::Queue,
        (_, Some(Space::Global | Space::Generic)) => ArgumentKind::Global,
        (_, Some(Space::Constant)) => ArgumentKind::Constant,
        (_, Some(Space::Local)) => ArgumentKind::Local,
        (_, None) if ty.carrier.is_some() || ty.is_aggregate() => ArgumentKind::Value,
        _ => {
            let (index, name) = (kernel.arguments.len(), &kernel.name);
            return Err(invalid!("the host cannot set argument {index} of kernel '{name}'"));
        }
    };
    let is_image = matches!(kind, ArgumentKind::Image { .. });
    let size = if is_image { size_of::<ImageDescriptor>() as u64 } else { ty.size };
    let align =
        if decorations.is_by_value { module.alignment(parameter.id, ty)? } else { ty.align };
    let offset = kernel.block_bytes.next_multiple_of(align);
    if u64::from(offset) + size > MAX_BLOCK_BYTES {
        return Err(Error::Resources(format!("the arguments of '{}' are too large", kernel.name)));
    }
    kernel.block_bytes = offset + size as u32;
    if is_image {
        let folded = ImageDescriptor::FOLDED;
        kernel.folded_bytes.push(offset + folded.start as u32..offset + folded.end as u32);
    } else if kind == ArgumentKind::Sampler {
        kernel.folded_bytes.push(offset..kernel.block_bytes);
    }
    let is_pointer =
        matches!(kind, ArgumentKind::Global | ArgumentKind::Constant | ArgumentKind::Local);
    kernel.arguments.push(ArgumentInfo {
        name: module.name(parameter.id).unwrap_or_default(),
        type_name: argument_type_name(module, ty),
        kind,
        offset,
        size: size as u32,
        is_const: kind == ArgumentKind::Constant || (is_pointer && decorations.is_read_only),
        is_restrict: is_pointer && decorations.is_restrict,
        is_volatile: is_pointer && decorations.is_volatile,
    });
    Ok(())
}

/// Replaces what the types suggested by what the source said, where the module records that.
fn add_source_types(kernel: &mut KernelInfo, types: &ArgumentLists, qualifiers: &ArgumentLists) {
    for (argument, name) in kernel.arguments.iter_mut().zip(types.of(&kernel.name)) {
        argument.type_name = name.into();
    }
    for (argument, list) in kernel.arguments.iter_mut().zip(qualifiers.of(&kernel.name)) {
        let has = |qualifier| list.split(' ').any(|word| word == qualifier);
        argument.is_const = has("const") || argument.kind == ArgumentKind::Constant;
        argument.is_restrict = has("restrict");
        argument.is_volatile = has("volatile");
    }
}

/// SPIR-V's integers have no sign, so all read as signed.
fn argument_type_name(module: &Module, ty: &TypeInfo) -> String {
    match ty.kind {
        TypeKind::Pointer { pointee } => format!("{}*", pointee_name(module, pointee)),
        _ => plain_type_name(ty),
    }
}

fn pointee_name(module: &Module, id: Id) -> String {
    match (module.name(id), module.ty(id)) {
        (Some(name), _) => name.replacen("struct.", "struct ", 1),
        (None, ty) => ty.map(plain_type_name).unwrap_or_default(),
    }
}

pub(super) fn plain_type_name(ty: &TypeInfo) -> String {
    let name = match (&ty.kind, ty.carrier.map(|ty| ty.scalar)) {
        (&TypeKind::Image { shape, .. }, _) => return image_type_name(shape),
        (TypeKind::Sampler, _) => "sampler_t",
        (TypeKind::Queue, _) => "queue_t",
        (TypeKind::Struct(_), _) => "struct",
        _ if ty.irregular_bits == Some(128) => "__int128",
        (_, Some(Scalar::Bool)) => "bool",
        (_, Some(Scalar::I8)) => "char",
        (_, Some(Scalar::I16)) if ty.is_half() => "half",
        (_, Some(Scalar::I16)) => "short",
        (_, Some(Scalar::I32)) => "int",
        (_, Some(Scalar::I64)) => "long",
        (_, Some(Scalar::F32)) => "float",
        (_, Some(Scalar::F64)) => "double",
        _ => "void",
    };
    match ty.kind {
        TypeKind::Vector { .. } => format!("{name}{}", ty.length()),
        _ => name.into(),
    }
}

fn image_type_name(shape: ImageShape) -> String {
    let traits =
        [(shape.is_buffer, "_buffer"), (shape.is_array, "_array"), (shape.is_depth, "_depth")];
    let traits: String = traits.iter().filter(|(has, _)| *has).map(|(_, text)| *text).collect();
    format!("image{}d{traits}_t", shape.dimensions)
}
