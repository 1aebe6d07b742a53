# Builds the firmware for every shipped board and uplink with the real PlatformIO and ESP-IDF.
# Each build is kept as a bundle: the ZIP file that GitHub offers is one that `hivetone flash` takes.
name: firmware

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        board:
          - esp32-devkitc
          - firebeetle-esp32
          - xiao-esp32c3
          - xiao-esp32c6
          - xiao-esp32s3
          - xiao-esp32s3-sense
        uplink: [none, mqtt, bthome]
    env:
      BOARD: ${{ matrix.board }}
      UPLINK: ${{ matrix.uplink }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - uses: actions/cache@v4
        with:
          path: ~/.platformio
          key: platformio-${{ matrix.board }}-${{ hashFiles('firmware_templates/project/platformio.ini.j2') }}
      - name: Install hivetone
        run: python -m pip install -c constraints.txt .
      - name: Build with the starter
        run: |
          hivetone generate starter -o sensor --board "$BOARD" --uplink "$UPLINK"
          hivetone build sensor --bundle bundle.zip
          python -m zipfile --extract bundle.zip bundle
      - uses: actions/upload-artifact@v4
        with:
          name: hivetone-${{ matrix.board }}-${{ matrix.uplink }}
          path: bundle
          if-no-files-found: error
      - name: Build with battery sensing too
        if: matrix.uplink == 'none'
        run: |
          hivetone generate starter -o sensor --battery-sense
          hivetone build sensor
      - name: Show PlatformIO's output
        if: ${{ !cancelled() && hashFiles('sensor/.pio/build.log') != '' }}
        run: cat sensor/.pio/build.log
