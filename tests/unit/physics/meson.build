unit_tests = [ 'formulas', 'flow' ]
