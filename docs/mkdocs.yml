site_name: pcakm
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
extra_css: [docs/site.css]
nav:
  - Home: README.md
  - Vignettes:
      - vignettes/1-paper.md
      - vignettes/2-poster.md
      - vignettes/finding-groups.md
      - vignettes/pca-for-a-paper.md
      - vignettes/4-from-r.md
      - vignettes/5-high-dimensions.md
      - vignettes/latent-profiles.md
      - vignettes/segmenting-a-survey.md
      - vignettes/clinical-table.md
  - Manual:
      - docs/method.md
      - docs/choosing-k.md
      - docs/mixtures.md
      - docs/describing-clusters.md
      - docs/pca.md
      - docs/plots.md
      - docs/tables.md
      - docs/files.md
      - docs/saved-models.md
      - docs/command-line.md
      - docs/r.md
      - docs/dask.md
      - docs/api.md
      - docs/benchmarks.md
      - docs/architecture.md
      - CHANGELOG.md
