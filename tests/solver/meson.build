scripts = ['references', 'ranks', 'physics', 'burgers', 'log', 'failures', 'inputs', 'leaks',
           'tiles']
