"""The fast paths of the Numba backend: floats, with channels first or last.

SIMD is one instruction at work on a whole vector of numbers, whose type is in `cpu.vectors`.
`fast_path` launches the kernels, and `choosing` says which calls they can take.

    separable      max and average, on one, two or three axes; `lines` cuts a layer up for it
    whole_planes   global pooling
    argmax         on rows and planes; `tiles` cuts a layer up for it
    gradients      backward
    volumes        argmax and the average's gradient in 3-D, from two passes of the 2-D kernels
    folding        the steps that they share

Image sizes are arguments, so nothing is compiled again when they change.
"""
