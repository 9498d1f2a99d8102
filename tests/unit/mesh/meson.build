unit_tests = ['balance', 'create', 'domain', 'pieces', 'placement', 'tree']
