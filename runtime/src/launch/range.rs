//! The index space of a launch: from what the application asks for to what the kernel gets.

use gantry_abi::{GroupLimits, KernelInfo, NdRange};
use gantry_cl_headers::*;

use crate::device::features::{self, Version};
use crate::report::call::recent;
use crate::{Result, ensure};

/// Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug)]
pub struct RangeRequest {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

impl RangeRequest {
    /// One work-item.
    pub const TASK: Self =
        Self { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };

    /// Whether all work-groups have the same size.
    pub fn is_uniform(&self) -> bool {
        self.local.is_none_or(|local| (0..3).all(|d| self.global[d].is_multiple_of(local[d])))
    }

    /// Checks the request against what `kernel` requires of a local size and its need for `uniform`
    /// groups, and has `suggest` choose a local size if nothing else does. `None` if it is empty.
    pub(crate) fn resolve(
        &self,
        kernel: &KernelInfo,
        uniform: bool,
        suggest: impl FnOnce([u64; 3]) -> Result<[u64; 3]>,
    ) -> Result<Option<NdRange>> {
        let Self { dimensions, offset, global, local } = *self;
        if global.contains(&0) {
            let is_allowed = features::opencl() >= Version(2, 1);
            ensure!(
                is_allowed,
                CL_INVALID_GLOBAL_WORK_SIZE,
                "before OpenCL 2.1, no global size is 0"
            );
            recent(true, "launch of no work-items", "2.1");
            return Ok(None);
        }
        ensure!(
            (0..3).all(|d| offset[d].checked_add(global[d]).is_some()),
            CL_INVALID_GLOBAL_OFFSET,
            "the offset {offset:?} plus the global size {global:?} does not fit a size_t"
        );
        ensure!(
            global.into_iter().try_fold(1, u64::checked_mul).is_some(),
            CL_INVALID_GLOBAL_WORK_SIZE,
            "the global size {global:?} has more work-items than a size_t can count"
        );
        let (required, lanes) = (kernel.required_group_size, u64::from(kernel.sub_group_size()));
        let in_a_row = kernel.required_sub_groups.map(|count| [count.saturating_mul(lanes), 1, 1]);
        let local = local.or(required).or(in_a_row).map_or_else(|| suggest(global), Ok)?;
        check_local_size(local, kernel.group_limits)?;
        if let Some(count) = kernel.required_sub_groups {
            ensure!(
                local.iter().product::<u64>().div_ceil(lanes) == count,
                CL_INVALID_WORK_GROUP_SIZE,
                "the kernel requires {count} sub-groups of {lanes}, not the local size {local:?}"
            );
        }
        if let Some(required) = required {
            ensure!(
                local == required,
                CL_INVALID_WORK_GROUP_SIZE,
                "the kernel requires the local size {required:?}, not {local:?}"
            );
        }
        let range = NdRange::new(dimensions, offset, global, local);
        ensure!(
            !uniform
                || (0..3).all(|d| range.num_groups[d].checked_mul(local[d]) == Some(global[d])),
            CL_INVALID_WORK_GROUP_SIZE,
            "the local size {local:?} must divide the global size {global:?}, unless the device \
             allows otherwise and the program is OpenCL C 2.0 or later and built without \
             -cl-uniform-work-group-size"
        );
        Ok(Some(range))
    }
}

fn check_local_size(local: [u64; 3], GroupLimits { items, sides, .. }: GroupLimits) -> Result<()> {
    ensure!(
        (0..3).all(|d| local[d] <= sides[d]),
        CL_INVALID_WORK_ITEM_SIZE,
        "the local size {local:?} is more than {sides:?} in one dimension"
    );
    ensure!(
        (1..=items).contains(&local.iter().product()),
        CL_INVALID_WORK_GROUP_SIZE,
        "a work-group has 1 to {items} work-items, so the local size cannot be {local:?}"
    );
    Ok(())
}
