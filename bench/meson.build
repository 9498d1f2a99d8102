benchmark('mesh scaling', executable('mesh_scaling', 'mesh_scaling.c', dependencies: core_dep),
          timeout: 300)
benchmark('machine limits', executable('machine_limits', 'machine_limits.c', dependencies: core_dep))
executable('bare_alltoall', 'bare_alltoall.c', link_with: probe_studies, dependencies: core_dep)
