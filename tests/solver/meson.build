scripts = ['references', 'ranks', 'physics', 'log', 'failures', 'inputs', 'leaks', 'tiles']
