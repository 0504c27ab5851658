#!/bin/sh
# The GPU tests and the benchmark of `base`, on random weights and with no network. Gives up after eight minutes.
set -eu
cd "$(dirname "$0")/.."
export HF_HUB_OFFLINE=1 PYTHONPATH=src
python -c 'import sys, torch; sys.exit(None if torch.cuda.is_available() else "no GPU")'
timeout 120 python -m pytest -q -m gpu tests/perception
timeout 350 python benchmarks/base.py
