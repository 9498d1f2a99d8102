sources += files('adapt.c', 'balance.c', 'chain.c', 'create.c', 'domain.c', 'domain_keys.c',
                 'geometry.c', 'hilbert.c', 'load.c', 'mesh.c', 'neighbors.c', 'patch.c', 'pieces.c',
                 'placement.c', 'regions.c', 'scripted.c', 'tiles.c')
