# The conda package, for rattler-build. scripts/conda-package builds it.
context:
  version: ${{ env.get("YOKE_VERSION") }}

package:
  name: yoke
  version: ${{ version }}

source:
  path: ..

build:
  number: 0
  script:
    - >-
      cmake -S . -B out -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release
      -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib
      -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16
      -DYOKE_BUILD_MPI=OFF -DYOKE_BUILD_TESTS=OFF -DYOKE_BUILD_BENCHMARKS=OFF -DYOKE_WARNINGS_AS_ERRORS=OFF
    - cmake --build out --parallel "$CPU_COUNT"
    - cmake --install out --strip

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.25
    - ninja
    - pkg-config
  host:
    - llvmdev 22.*
    - fmt 12.*
    - tbb-devel
    - libhwloc
    - libxml2-devel
    - xxhash
    - ocl-icd
    - opencl-headers
    - clhpp
    - nlohmann_json
    - cli11
    - pugixml
    - zlib
    - zstd
    - libcurl
    - expat
    - icu
    - libzip
    - libexif
    - libjpeg-turbo
    - libpng
  run:
    # It shows the system's OpenCL drivers to the environment.
    - ocl-icd-system
  ignore_run_exports:
    from_package: [llvmdev, libxml2-devel]
  run_exports:
    - ${{ pin_subpackage("yoke", upper_bound="x.x") }}

tests:
  - script:
      - yoke demo --queries 100

about:
  summary: One C++ loop on every processor in the machine
  license: Apache-2.0
  license_file: LICENSE
