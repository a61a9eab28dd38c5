//! What checked code and the runtime agree on.

use gantry_ir::{Home, Location, Space};
use zerocopy::{Immutable, IntoBytes, TryFromBytes};

use crate::{KernelInfo, MAX_GROUP_SIZE};

/// The kinds of fault that a kernel is compiled to look for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Checks {
    pub bounds: bool,
    pub races: bool,
    pub uninit: bool,
    pub barriers: bool,
    /// No fault in itself: which bytes a launch reads and writes, for the checks of the host.
    pub footprints: bool,
}

impl Checks {
    /// Whether the monitor may want to hear of accesses that are in bounds.
    pub fn watch_accesses(self) -> bool {
        self.races || self.uninit || self.footprints
    }

    /// Whether the monitor follows each group as it runs, and not only hears of faults.
    pub fn watch_groups(self) -> bool {
        self.watch_accesses() || self.barriers
    }

    pub fn any(self) -> bool {
        self != Self::default()
    }
}

/// One thread's observer of a launch. The runtime keeps its own state behind it.
#[repr(C)]
pub struct Monitor {
    /// Takes a [`Subject`], the number of the work-item, and the request's operands.
    pub serve: crate::extern_fn!((*mut Monitor, u64, u64, u64, u64, u64) -> u64),
}

/// A work-item's number is its group's linear id, and then this many bits of linear local id.
pub const LOCAL_ID_BITS: u32 = MAX_GROUP_SIZE.ilog2();

/// What checked code asks of the monitor, and the operands that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, TryFromBytes)]
#[repr(u8)]
pub enum Request {
    /// `(offset, bytes, address)`: an access failed its test. Gives whether to do it even so.
    Judge,
    /// `(index, length)`: an access is past the end of an array within its object.
    Subscript,
    /// `(offset, bytes, value)`: a [watched](Object::WATCHED) object is about to be accessed. A
    /// store gives a digest of its value, and a copy the address of its source. Gives the address
    /// of the access's shadow, or 0. A shadow's byte is 0 until the memory's byte is written.
    Touch,
    /// `(offset, bytes)`: a load found unwritten memory. That is no fault until the value is used.
    Unwritten,
    /// `(taint)`: a value that came from unwritten memory is used.
    Use,
    /// `(offset, bytes, shadow)`: this is copied to shared memory.
    Publish,
    /// `(offset, address)`: a pointer is stored or made an integer, and loses its provenance.
    Escape,
    /// `(address, *Extent)`: finds the provenance of a pointer that has none.
    Trace,
    /// `(descriptor, x | y << 32, z | detail << 32)`: an image is about to be accessed. The detail
    /// is the sampler, or a digest of the colour. Gives whether the pixel is unwritten.
    Pixel,
    /// The item is about to wait at a barrier.
    Arrive,
    /// The item has waited. Gives whether it may go on.
    Depart,
    /// `(ballot)`: the item has waited for these items of its sub-group.
    SubGroupBarrier,
}

/// A request, and what it is about.
#[derive(Clone, Copy)]
pub struct Subject {
    pub request: Request,
    /// An index into [`Inventory::sites`].
    pub site: u32,
    pub object: Object,
}

impl Subject {
    pub const OBJECT_SHIFT: u32 = 32;
    const REQUEST_BITS: u32 = 4;

    pub fn word_without_object(request: Request, site: u32) -> u64 {
        u64::from(site) << Self::REQUEST_BITS | request as u64
    }

    #[inline]
    pub fn from_word(word: u64) -> Self {
        let request = word as u8 % (1 << Self::REQUEST_BITS);
        Self {
            request: zerocopy::try_transmute!(request).expect("checked code made the word"),
            site: word as u32 >> Self::REQUEST_BITS,
            object: Object((word >> Self::OBJECT_SHIFT) as u32),
        }
    }
}

/// Which object a pointer is in, and how it is to be treated. The indices are those of
/// [`Inventory::objects`], and go on with the allocations that the runtime finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object(pub u32);

impl Object {
    /// With `uninit`, its shadow comes right after it.
    pub const PRIVATE: u32 = 1;
    /// The monitor hears of every access.
    pub const WATCHED: u32 = 2;
    /// It was found by an address, which a valid program may have moved off its true object.
    pub const GUESSED: u32 = 4;
    const FLAG_BITS: u32 = 3;

    pub const UNKNOWN: Self = Self(Self::GUESSED);

    pub fn new(index: usize, flags: u32) -> Self {
        Self((index as u32) << Self::FLAG_BITS | flags)
    }

    pub fn index(self) -> usize {
        (self.0 >> Self::FLAG_BITS) as usize
    }

    pub fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }
}

/// The provenance of a pointer.
#[derive(Clone, Copy, Debug, IntoBytes, Immutable)]
#[repr(C)]
pub struct Extent {
    /// From the start of the object.
    pub offset: u64,
    /// The object's size if it may be read, or else 0.
    pub readable: u64,
    pub writable: u64,
    /// An [`Object`].
    pub object: u64,
}

impl Extent {
    /// The size of memory whose bounds are not known.
    pub const BOUNDLESS: u64 = 1 << 63;

    /// Leaves every access to be [judged](Request::Judge) by its address.
    pub fn unknown(address: u64) -> Self {
        Self { offset: address, readable: 0, writable: 0, object: Object::UNKNOWN.0.into() }
    }

    /// Where the extent of an argument is. They follow the argument block's own bytes.
    pub fn place(kernel: &KernelInfo, argument: usize) -> u32 {
        kernel.block_bytes + (argument * size_of::<Self>()) as u32
    }
}

/// What a kernel was compiled to check, and the meaning of the numbers in its requests.
pub struct Inventory {
    pub checks: Checks,
    /// The first is no site.
    pub sites: Vec<Site>,
    /// [`Declaration::Unknown`], then the arguments, then the variables.
    pub objects: Vec<Declaration>,
    /// By [`Location::file`].
    pub files: Vec<SourceFile>,
}

impl Inventory {
    pub fn new(checks: Checks, kernel: &KernelInfo, files: &[String], texts: &[String]) -> Self {
        let arguments = (0..kernel.arguments.len()).map(Declaration::Argument);
        let file = |(name, text): (&String, &String)| SourceFile {
            name: name.clone(),
            text: text.clone(),
        };
        Self {
            checks,
            sites: vec![Site { location: Location::default(), action: Action::Use }],
            objects: [Declaration::Unknown].into_iter().chain(arguments).collect(),
            files: files.iter().zip(texts).map(file).collect(),
        }
    }

    /// The index among the objects of the kernel's argument `index`.
    pub fn argument(index: usize) -> usize {
        1 + index
    }
}

pub struct SourceFile {
    pub name: String,
    /// Lines that the program does not have are empty.
    pub text: String,
}

pub enum Declaration {
    Unknown,
    Argument(usize),
    /// A private variable has no home.
    Variable {
        name: String,
        space: Space,
        size: u64,
        home: Option<Home>,
    },
}

#[derive(Clone, Copy)]
pub struct Site {
    pub location: Location,
    pub action: Action,
}

#[derive(Clone, Copy)]
pub enum Action {
    Access(Access),
    /// A value decides a branch, makes an address or is stored.
    Use,
    /// Nothing has been assigned yet to the variable that is this object.
    Declare(usize),
    Barrier(Fences),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Access {
    pub reads: bool,
    pub writes: bool,
    pub is_atomic: bool,
    pub is_volatile: bool,
    pub is_copy: bool,
    /// Whether the item may learn from it what others have done, as in taking a lock.
    pub acquires: bool,
    /// Whether an image's coordinates are floats.
    pub has_floats: bool,
    /// In bytes; 0 for any.
    pub align: u8,
}

/// The memory whose accesses a barrier puts in order. Images count as global.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fences {
    pub local: bool,
    pub global: bool,
}

impl Fences {
    pub const ALL: Self = Self { local: true, global: true };
}
