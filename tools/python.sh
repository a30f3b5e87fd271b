#!/bin/sh
# Debian's own Python is the one that has its NumPy.
PYTHONPATH=. exec /usr/bin/python3 -B "$@"
