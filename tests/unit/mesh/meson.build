unit_tests = ['balancing', 'create', 'domain', 'pieces', 'placement', 'tree']
