add_project_arguments('-DSTOA_CHECKED', language: 'c')
sources += files('backend_checked.c', 'fibers.c', 'guarded.c', 'mpi_wrap.c')
foreach call : ['Isend', 'Irecv', 'Send_init', 'Recv_init', 'Get', 'Alltoall', 'Alltoallv',
                'Ineighbor_alltoallv', 'Win_create']
  deps += declare_dependency(link_args: '-Wl,--wrap=MPI_' + call)
endforeach
