"""Checks the GPU code in an offload module, without a GPU. See docs/testing.md."""
