"""The fast paths of the Numba backend: floats in 1-D and 2-D, with channels first or last.

`vectors` and `access` give Numba a vector type. `tiles` cuts a layer up, and `folding` is the
inner step. The kernels are `separable`, `whole_planes`, `winners` and `gradients`, and `layer`
launches them. Window sizes are arguments, so nothing is compiled again when they change.
"""
