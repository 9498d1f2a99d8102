unit_tests = ['checksum', 'limits']
