# conda env create -f environment.yml && conda activate blmlib
name: blmlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - dask-core>=2025.1
  - dask-jobqueue>=0.9
  - distributed>=2025.1
  - filelock>=3.15
  - huggingface_hub>=1
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jupyter-book>=1.0.4,<2
  - jupyterlab>=4
  - jupytext>=1.16
  - matplotlib-base>=3.9
  - numpy>=2
  - openpyxl>=3.1
  - pandas>=2.2
  - papermill>=2.6
  - platformdirs>=4
  - pooch>=1.8
  - pyarrow>=17
  - pydantic>=2.8,<3
  - pytorch>=2.6
  - pyyaml>=6
  - requests>=2.32
  - safetensors>=0.4
  - scikit-learn>=1.5
  - scipy>=1.15
  - seaborn>=0.13
  - tqdm>=4.66
  - transformers>=5,<6
  - typer>=0.15
  - pip
  - pip:
      - -e .
