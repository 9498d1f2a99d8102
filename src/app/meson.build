app_sources = files('config.c', 'driver.c', 'main.c', 'results.c', 'setup.c', 'signals.c')
