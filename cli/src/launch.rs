//! A made-up launch to compile a kernel for, since machine code is always made for one.

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gantry_abi::image::{
    Addressing, Encoding, ImageDescriptor, MipmapMode, PixelLayout, SamplerMode,
};
use gantry_abi::{ArgumentInfo, ArgumentKind, KernelInfo, MAX_GROUP_SIZE, NdRange};
use gantry_backend::Tier;
use gantry_codegen::{Kernel, LaunchView, Specialization};
use gantry_runtime::Platform;
use gantry_runtime::jit::Executable;
use gantry_runtime::os::machine;
use gantry_runtime::program::DeviceBuild;
use gantry_runtime::settings::settings;

/// For kernels of one, two and three dimensions.
const USUAL_SIZES: [[u64; 3]; 3] = [[1 << 20, 1, 1], [1024, 1024, 1], [128; 3]];

/// For those of them that have local memory, whose authors do not leave the size to a driver.
const USUAL_GROUPS: [[u64; 3]; 3] = [[256, 1, 1], [16, 16, 1], [8, 8, 4]];

/// Each buffer is taken to be this large, and to overlap no other.
const BUFFER_BYTES: usize = 1 << 26;

const RGBA8: PixelLayout = PixelLayout {
    channel_order: 5,
    channel_type: 2,
    offsets: [0, 8, 16, 24],
    bits: [8; 4],
    size: 4,
    encoding: Encoding::Unorm,
    is_padded: false,
};

#[derive(Args)]
#[command(next_help_heading = "The launch to compile for")]
pub struct Launch {
    /// Only this kernel
    #[arg(short, long, value_name = "NAME")]
    kernel: Option<String>,
    /// The global size [default: about a million work-items]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_sizes)]
    global: Option<Sizes>,
    /// The local size [default: 256 work-items, or the driver's choice]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_sizes)]
    local: Option<Sizes>,
    /// The value of an integer argument; the others are taken to change from launch to launch
    #[arg(long = "arg", value_name = "NAME=VALUE", value_parser = parse_argument)]
    arguments: Vec<(String, i128)>,
    /// How to compile [default: the best for this processor]
    #[arg(long, value_parser = tier_parser())]
    pub tier: Option<Tier>,
}

#[derive(Clone, Copy)]
struct Sizes {
    dimensions: u32,
    sizes: [u64; 3],
}

/// One kernel, and what a compile of it may assume.
pub struct Subject<'e> {
    pub info: &'e KernelInfo,
    pub kernel: Kernel,
    pub range: NdRange,
    pub assumed: Specialization,
}

impl Launch {
    /// `tier` is for when the user names none.
    pub fn subjects<'e>(
        &self,
        build: &'e DeviceBuild,
        tier: Option<Tier>,
    ) -> Result<Vec<Subject<'e>>> {
        let executable = build.executable().context("the build left no executable")?;
        let tier = self.tier.or(tier).unwrap_or(machine::best_tier());
        let kernels = executable.kernels();
        let indices = match &self.kernel {
            None => 0..kernels.len(),
            Some(name) => {
                let names = || kernels.iter().map(|it| &*it.name).collect::<Vec<_>>().join(", ");
                let index = executable.kernel_index(name);
                let index = index
                    .with_context(|| format!("no kernel is called {name}, only: {}", names()))?;
                index..index + 1
            }
        };
        ensure!(!indices.is_empty(), "the file has no kernel");
        for (name, _) in &self.arguments {
            let mut arguments = kernels[indices.clone()].iter().flat_map(|it| &it.arguments);
            ensure!(
                arguments.any(|it| it.name == *name && is_integer(it)),
                "there is no integer argument called {name}"
            );
        }
        let subject = |index: usize| {
            self.subject(executable, index, tier)
                .with_context(|| format!("kernel {}", kernels[index].name))
        };
        indices.map(subject).collect()
    }

    fn subject<'e>(
        &self,
        executable: &'e Executable,
        index: usize,
        tier: Tier,
    ) -> Result<Subject<'e>> {
        let (info, kernel) = (&executable.kernels()[index], executable.read_kernel(index)?);
        let (range, tier) = (self.range(info, &kernel)?, kernel.only_tier().unwrap_or(tier));
        let extent = |index: usize| index * BUFFER_BYTES..(index + 1) * BUFFER_BYTES;
        let extents: Vec<_> = (0..info.arguments.len()).map(extent).collect();
        let specialize = |filler, earlier: &[Specialization]| {
            let arguments = self.argument_block(info, filler);
            kernel.specialize(
                machine::target(),
                tier,
                LaunchView { range: &range, arguments: &arguments, extents: &extents },
                earlier,
            )
        };
        // What differed in an earlier launch is not assumed.
        let mut assumed = specialize(1, &[specialize(2, &[])]);
        assumed.schedule = settings().schedule.unwrap_or_default();
        Ok(Subject { info, kernel, range, assumed })
    }

    fn range(&self, info: &KernelInfo, kernel: &Kernel) -> Result<NdRange> {
        let local = self.local.map(|local| local.sizes).or(info.required_group_size);
        if let (Some(local), Some(required)) = (local, info.required_group_size) {
            ensure!(
                local == required,
                "it requires the local size {}",
                crate::table::sizes(required)
            );
        }
        let fits =
            |local: [u64; 3]| local.into_iter().fold(1, u64::saturating_mul) <= MAX_GROUP_SIZE;
        ensure!(local.is_none_or(fits), "a work-group has at most {MAX_GROUP_SIZE} work-items");
        let Sizes { dimensions, sizes: global } = match self.global {
            Some(global) => global,
            None => {
                let local = local.unwrap_or([1; 3]);
                let used = local.iter().rposition(|&size| size > 1).unwrap_or(0) as u32 + 1;
                let dimensions = kernel.dimensions()?.max(used);
                let usual = USUAL_SIZES[dimensions as usize - 1];
                Sizes {
                    dimensions,
                    sizes: [0, 1, 2].map(|dim| usual[dim].next_multiple_of(local[dim])),
                }
            }
        };
        let threads = Platform::get().device().compute_units();
        let shares =
            info.local_bytes > 0 || info.arguments.iter().any(|it| it.kind == ArgumentKind::Local);
        let usual = shares.then(|| USUAL_GROUPS[dimensions as usize - 1]);
        let local = local.or(usual).unwrap_or_else(|| kernel.suggest_local_size(global, threads));
        let has_spare = local[dimensions as usize..].iter().any(|&size| size > 1);
        ensure!(!has_spare, "the local size has more dimensions than the global size");
        Ok(NdRange { threads: threads as u64, ..NdRange::new(dimensions, [0; 3], global, local) })
    }

    /// What the user has not given is made from `filler`.
    fn argument_block(&self, info: &KernelInfo, filler: u8) -> Vec<u8> {
        let mut block = vec![filler; info.block_bytes as usize];
        for argument in &info.arguments {
            let place = &mut block[argument.offset as usize..][..argument.size as usize];
            let given = self.arguments.iter().rfind(|(name, _)| *name == argument.name);
            match (argument.kind, given) {
                (_, Some((_, value))) if is_integer(argument) => {
                    place.copy_from_slice(&value.to_le_bytes()[..place.len()]);
                }
                (ArgumentKind::Image { shape, .. }, _) => {
                    let side = 256 * u32::from(filler);
                    let axes = shape.dimensions + u8::from(shape.is_array);
                    let size = [0, 1, 2].map(|axis| if axis < axes { side } else { 1 });
                    let strides = [side, side * side].map(u64::from);
                    let image = ImageDescriptor::new(
                        0,
                        RGBA8,
                        shape.dimensions,
                        shape.is_array,
                        size,
                        strides,
                        1,
                    );
                    place.copy_from_slice(image.bytes());
                }
                (ArgumentKind::Sampler, _) => {
                    let addressing = Addressing::ClampToEdge;
                    let mode = SamplerMode {
                        is_normalized: false,
                        addressing,
                        is_linear: false,
                        mipmap: MipmapMode::DEFAULT,
                    };
                    place.copy_from_slice(&mode.bits().to_le_bytes());
                }
                _ => {}
            }
        }
        block
    }
}

/// A typedef hides what it stands for, so any small value counts that is not plainly a float.
fn is_integer(argument: &ArgumentInfo) -> bool {
    let is_float =
        ["half", "float", "double"].iter().any(|name| argument.type_name.starts_with(name));
    argument.kind == ArgumentKind::Value && argument.size <= 8 && !is_float
}

fn parse_sizes(text: &str) -> Result<Sizes> {
    let given = text.split(',').map(|size| size.trim().parse()).collect::<Result<Vec<u64>, _>>()?;
    let product = given.iter().copied().try_fold(1, u64::checked_mul);
    if given.len() > 3 || !product.is_some_and(|items| (1..=1 << 48).contains(&items)) {
        bail!("expected one to three positive numbers whose product is at most 2^48");
    }
    let sizes = std::array::from_fn(|dim| given.get(dim).copied().unwrap_or(1));
    Ok(Sizes { dimensions: given.len() as u32, sizes })
}

fn parse_argument(text: &str) -> Result<(String, i128)> {
    let (name, value) = text.split_once('=').context("expected NAME=VALUE")?;
    Ok((name.into(), value.parse()?))
}

fn tier_parser() -> impl TypedValueParser<Value = Tier> {
    PossibleValuesParser::new(Tier::ALL.map(Tier::name))
        .map(|name| Tier::from_name(&name).expect("it is one of the names"))
}
