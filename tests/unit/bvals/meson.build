unit_tests = ['plans']
