scripts = ['balance', 'switches', 'policies', 'quiet', 'timers', 'report', 'census']
call_log = shared_module('call_log', 'call_log.c', dependencies: mpi)
script_needs += call_log
