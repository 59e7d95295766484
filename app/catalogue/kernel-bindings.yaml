# Ties the comments of the kernels in kernels/cl to the operators that each serves: see docs/doxygen.md.
format: 1

bindings:
  opmatrix:
    only: default
    entries:
      # Every element-wise operator runs on this kernel, and cast has all their types.
      - {names: elementwise, files: elementwise.cl, operators: cast, rows: all, parameters: {src: src0}}
      - {names: gemm, files: gemm.cl, operators: [conv2d, transpose_conv2d, fully_connected, matmul], rows: all, parameters: {src: src, src0: src, weights: weights, src1: weights}}
      - {names: attention, files: attention.cl, operators: attention, rows: all}
      - {names: depthwise, files: depthwise.cl, operators: depthwise_conv2d, rows: all}
      - {names: pool, files: pool.cl, operators: pool2d, rows: all}
      - {names: resize, files: resize.cl, operators: resize, rows: all}
      - {names: reduce, files: reduce.cl, operators: [reduce, reduce_mean, arg_max, arg_min, softmax, log_softmax, l2_normalize, instance_norm, layer_norm, rms_norm, pool2d], rows: all}
      - {names: join, files: join.cl, operators: [concatenate, stack], rows: all}
      - {names: gather, files: move.cl, operators: gather, rows: all}
      - {names: remap, files: move.cl, operators: [tile, pad, batch_to_space, space_to_batch], rows: all}
      - {names: [strided, transpose], files: [move.cl, transpose.cl], operators: [reshape, permute, strided_slice, split, channel_shuffle, depth_to_space, space_to_depth, weights_reshape], rows: all, parameters: {src: src, weights: src}}
      - {names: locate, files: locate.cl, operators: [gather_elements, gather_nd, scatter_elements, scatter_nd], rows: all}
      - {names: scatter, files: scatter.cl, operators: [scatter_elements, scatter_nd], rows: all}
      - {names: scan, files: scan.cl, operators: cumulative, rows: all}
      - {names: merge, files: merge.cl, operators: arg_top_k, rows: all}
      - {names: recurrent, files: recurrent.cl, operators: recurrent, rows: all}
