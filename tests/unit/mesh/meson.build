unit_tests = ['create', 'domain', 'placement', 'tree']
