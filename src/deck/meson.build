sources += files('check.c', 'cli.c', 'deck.c', 'dump.c', 'foreign.c', 'keys.c', 'listing.c',
                 'number.c', 'read_file.c', 'store.c', 'syntax.c', 'text.c', 'value.c')
