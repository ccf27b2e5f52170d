name: Self-test in desktop Slicer

on:
  workflow_dispatch:
    inputs:
      archive:
        description: Address of a Linux .tar.gz of Slicer 5.12 or later
        default: https://download.slicer.org/download?os=linux&stability=release
        required: true

permissions:
  contents: read

jobs:
  self-test:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - name: Install Slicer
        env:
          ARCHIVE: ${{ inputs.archive }}
        run: |
          sudo apt-get update
          sudo apt-get install --yes xvfb libglu1-mesa libpulse-mainloop-glib0 libnss3 libasound2t64 qt5dxcb-plugin
          mkdir "$RUNNER_TEMP/Slicer"
          curl --fail --location "$ARCHIVE" | tar --extract --gzip --strip-components 1 --directory "$RUNNER_TEMP/Slicer"
      - name: Run the self-test, as ctest does
        run: >
          xvfb-run --auto-servernum "$RUNNER_TEMP/Slicer/Slicer" --no-splash --testing
          --additional-module-path "$PWD/NeedleDetection"
          --python-code "import slicer.testing; slicer.testing.runUnitTest([], 'NeedleDetection')"
