title: blmlib
author: The blmlib contributors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", "**/.*", "_build", "runs", "**/runs", "tests", "blmlib"]

# For a plain `jupyter-book build .`. `blmlib book` executes the chapters with papermill and turns this off.
execute:
  execute_notebooks: cache
  timeout: -1
  stderr_output: remove

bibtex_bibfiles: [book/references.bib]

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx-mathjax-offline]
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_reference_style: author_year
    default_role: literal
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_theme_options: {navbar_persistent: []}
    myst_heading_anchors: 3
    nb_code_prompt_hide: Hide the code
    nb_code_prompt_show: Show the code
    nb_execution_raise_on_error: true
    nb_ipywidgets_js: {}  # a model's download leaves widgets, whose scripts are on other hosts
    nb_output_stderr: remove
