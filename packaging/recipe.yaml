# Wraps the tarball's tree, which `make dist` names, as a conda package.
package:
  name: gantry-opencl
  version: ${{ env.get("VERSION") }}

source:
  path: ${{ env.get("TREE") }}
  use_gitignore: false

build:
  script:
    - cp -r bin lib share "$PREFIX"
    - mkdir -p "$PREFIX/etc/OpenCL/vendors"
    - echo "$PREFIX/lib/libgantry.so" > "$PREFIX/etc/OpenCL/vendors/gantry.icd"
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=2.17
    - ocl-icd

about:
  summary: An OpenCL driver for CPUs
  license: MIT OR Apache-2.0
  license_file: [share/doc/gantry/LICENSE-APACHE, share/doc/gantry/LICENSE-MIT]
