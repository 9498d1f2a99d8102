scripts = ['manual']
script_needs += [probe, record]
