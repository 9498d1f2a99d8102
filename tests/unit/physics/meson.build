unit_tests = [ 'formulas', 'flow' , 'known_answers', 'orders']
