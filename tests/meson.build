cmocka = dependency('cmocka', required: false)
if cmocka.found()
  subdir('unit')
else
  warning('cmocka is missing: the unit tests will not be built')
endif

# End-to-end tests use Python's unittest. Each folder is a suite, and lists its files in `scripts`:
# NAME is FOLDER/test_NAME.py. What they run beside stoa, a folder adds to `script_needs`.
python = find_program('python3')
foreach folder : ['solver', 'rebuild', 'transport', 'hdf5', 'backend', 'perf_tool', 'faults', 'mimic',
                  'manual']
  script_needs = [stoa]
  subdir(folder)
  foreach name : scripts
    test(name, python, args: [files('run.py', folder / 'test_' + name + '.py'), '-v'],
         suite: folder, depends: script_needs, timeout: 600,
         env: {'STOA_BUILD': meson.project_build_root()})
  endforeach
endforeach
