sources += files('adapt.c', 'create.c', 'domain.c', 'domain_keys.c', 'feature.c', 'geometry.c',
                 'mesh.c', 'neighbors.c', 'patch.c', 'pieces.c', 'regions.c', 'sphere.c', 'tiles.c')
sources += files('balance.c', 'chain.c', 'hilbert.c', 'load.c', 'placement.c')
