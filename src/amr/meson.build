sources += files('census.c', 'counters.c', 'criteria.c', 'grid.c', 'migrate.c', 'rebuild.c',
                 'replay.c', 'startup.c', 'survey.c')
