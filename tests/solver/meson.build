scripts = ['references', 'ranks', 'physics', 'burgers', 'log', 'failures', 'inputs', 'leaks',
           'tiles', 'threads_and_overlap']
