unit_tests = ['formulas', 'flow', 'known_answers', 'orders']

# The formulas again as Intel's vectors, narrower ones and a GPU's single lane compute them.
foreach width, flag : {'intel': '-mno-sse4a', '4': '-mno-avx512f', '2': '-mno-avx', '1': '-DSTOA_SIMT'}
  if backend == 'cpu' and cc.has_argument(flag)
    test('formulas_' + width, executable('test_formulas_' + width, 'test_formulas.c', c_args: flag,
                                         dependencies: [core_dep, cmocka]), suite: 'unit')
  endif
endforeach
