name: drift
on: [push, pull_request]
permissions:
  contents: read
jobs:
  drift:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      # opmatrix as a submodule. For a copy of it on GitHub, write OWNER/REPOSITORY@COMMIT.
      - uses: ./third_party/opmatrix
        with:
          build: cmake -B build && cmake --build build
