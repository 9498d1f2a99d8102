# Each folder lists its programs in `unit_tests`: NAME is built from FOLDER/test_NAME.c.
foreach folder : ['comm', 'base', 'deck', 'device', 'mesh', 'perf', 'field', 'bvals', 'physics',
                  'problems']
  subdir(folder)
  foreach name : unit_tests
    test(name, executable('test_' + name, folder / 'test_' + name + '.c',
                          dependencies: [core_dep, cmocka]),
         suite: 'unit', timeout: 300)
  endforeach
endforeach
