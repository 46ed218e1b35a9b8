"""The Python API: the classes and functions that programs call."""
