# The only suite of a -Dmpi=simgrid build.
shared_module('deadlock', 'deadlock.c', name_prefix: '', dependencies: mpi)
test('simulated', find_program('python3'), args: [files('../run.py', 'test_simulated.py'), '-v'],
     suite: 'simulated', timeout: 600, env: {'STOA_BUILD': meson.project_build_root()})
