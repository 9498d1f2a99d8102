app_sources = files('config.c', 'driver.c', 'main.c', 'plan.c', 'results.c', 'setup.c',
                    'signals.c')
