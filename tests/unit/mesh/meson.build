unit_tests = ['create', 'domain', 'pieces', 'placement', 'tree']
