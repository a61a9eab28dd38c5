name: Gantry
description: Makes Gantry the OpenCL driver of the later steps of a job on Linux.

inputs:
  check:
    description: Runs all programs in checked mode, with these checks, such as `all`.
    default: ""
  device-type:
    description: The type that the device claims, such as `gpu`.
    default: ""
  device-profile:
    description: The limits that it keeps to, which are `gpu`, `minimum` or those in a file.
    default: ""
  tarball:
    description: The path of a release's tarball. Without one, Gantry is built, which needs Rust.
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/set-up-job"'
      env:
        INPUT_CHECK: ${{ inputs.check }}
        INPUT_DEVICE_TYPE: ${{ inputs.device-type }}
        INPUT_DEVICE_PROFILE: ${{ inputs.device-profile }}
        INPUT_TARBALL: ${{ inputs.tarball }}
