# The golden runs on the compilers that scripts/golden cannot reach: MSVC and Apple's Clang.
# This workflow passes actionlint, but has not been run yet.
name: golden

on: [push, pull_request]

permissions:
  contents: read

jobs:
  golden:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        config: [Debug, Release]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - name: Configure
        run: >
          cmake -S . -B build -DBACKSTEP_CLIENT=OFF -DBACKSTEP_GOLDEN=ON
          -DCMAKE_BUILD_TYPE=${{ matrix.config }}
      - name: Build
        run: cmake --build build --config ${{ matrix.config }} --target golden --parallel 4
      - name: Compare with the pinned digests
        run: >
          ctest --test-dir build --build-config ${{ matrix.config }}
          --output-on-failure --no-tests=error
