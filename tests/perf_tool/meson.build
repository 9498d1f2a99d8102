scripts = ['statistics', 'gates', 'explain', 'page', 'scale', 'history', 'sweep', 'sites', 'setup']
script_needs += probe
