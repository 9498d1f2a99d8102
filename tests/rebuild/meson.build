scripts = ['balance', 'switches', 'policies', 'quiet', 'timers', 'report', 'census']
script_needs += shared_module('call_log', 'call_log.c', dependencies: mpi)
