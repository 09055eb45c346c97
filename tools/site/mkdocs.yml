site_name: irlens
docs_dir: ../../docs
site_dir: ../../site
use_directory_urls: false  # so that links work in a site that is opened as files
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start: index.md
  - Guides:
      - guides/explore.md
      - guides/check.md
      - guides/kernels.md
      - guides/repair.md
      - guides/cost.md
      - guides/report.md
      - guides/hunt.md
      - guides/julia.md
  - Reference:
      - reference/api.md
      - reference/commands.md
      - reference/findings.md
      - reference/inputs.md
      - reference/saved-traces.md
  - Measurements:
      - measurements.md
  - Internals:
      - internals/architecture.md
      - internals/extending.md
      - internals/glossary.md
      - internals/contributing.md

theme:
  name: readthedocs
  highlightjs: false  # it would come from the network
  navigation_depth: 3
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
      pygments_lang_class: true
  - pymdownx.superfences

hooks: [reference.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../../explorer]
          options:
            filters: ["!^_", "!^(document|plus|below)$"]
            members_order: source
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: false  # such a member serves other parts of irlens
            show_labels: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
