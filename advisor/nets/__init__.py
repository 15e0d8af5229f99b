"""Tensors only: this package needs nothing but torch and safetensors."""
