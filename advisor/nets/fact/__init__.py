"""FACT: a diffusion transformer that generates whole pieces of flight."""
