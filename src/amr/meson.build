sources += files('census.c', 'criteria.c', 'grid.c', 'migrate.c', 'migrate_notes.c', 'rebuild.c',
                 'replay.c', 'startup.c', 'survey.c')
