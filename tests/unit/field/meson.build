unit_tests = ['field', 'sectors']
