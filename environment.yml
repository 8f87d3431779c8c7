name: usmarray
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The NVIDIA adapter depends on the layout of this runtime's dispatch table.
  - dpcpp_linux-64=2025.3.2
  - intel-opencl-rt=2025.3.2
  # With these two the binaries need only GLIBCXX 3.4.26 and glibc 2.28.
  - gxx_linux-64=12
  - sysroot_linux-64=2.28
  # CUDA 13's fatbinary rejects this compiler's arguments.
  - cuda-nvcc-tools=12.9
  - cuda-nvvm-tools=12.9
  - cuda-cudart-dev_linux-64=12.9
  # Build
  - python=3.12
  - nanobind>=2.12,<3
  - scikit-build-core
  - dlpack=1.3
  - fmt
  - cmake>=3.28
  - ninja
  - ccache
  - pip
  # Test and lint
  - numpy>=2.3
  - ml_dtypes
  - catch2>=3
  - pytest
  - pytest-xdist
  - hypothesis
  - ruff=0.16
  - mypy=1.20
  # The standard's conformance suite
  - ndindex
  - pytest-json-report
  # The demo
  - scikit-learn
  - pillow
  - pip:
      # Products and linalg. Of oneMKL the build needs only the headers.
      - scipy-openblas64>=0.3.34
      - cuda-pathfinder>=1.2
      - onemkl-sycl-include==2025.3.1
