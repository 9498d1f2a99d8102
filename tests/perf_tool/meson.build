scripts = ['statistics', 'gates', 'explain', 'page', 'scale', 'sweep', 'sites', 'setup']
script_needs += probe
