# Installs the tools, decks and manual. stoa-perf finds its files from where it lies itself, laid
# out as in the sources, so that the prefix can be moved.
root = meson.project_source_root()
shared = get_option('bindir') / '..' / 'share' / 'stoa'
install_data('stoa-perf', 'stoa-plot', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
install_subdir('stoa_perf', install_dir: shared / 'python', exclude_directories: '__pycache__')
install_subdir('reframe', install_dir: shared, exclude_directories: '__pycache__')
install_subdir('sites', install_dir: shared)
install_subdir(root / 'inputs', install_dir: shared)
install_subdir(root / 'tests' / 'reference', install_dir: shared / 'tests')
custom_target('version', output: 'version.txt', command: ['sh', files('lib/version')], capture: true,
              build_always_stale: true, install: true, install_dir: shared)

manual = get_option('datadir') / 'doc' / 'stoa'
install_data(root / 'README.md', root / 'CHANGELOG.md', root / 'CONTRIBUTING.md', install_dir: manual)
install_subdir(root / 'docs', install_dir: manual)
