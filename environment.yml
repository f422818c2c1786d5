# conda env create -f environment.yml, or micromamba create -f environment.yml, in a clone.
name: memrl-edu
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - anywidget>=0.9.13
  - autograd>=1.7
  - gymnasium>=1.1
  - ipywidgets>=8.1
  - joblib>=1.4
  - jupyterlab>=4.2
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2.0
  - pillow>=10.3
  - pygame>=2.5
  - scipy>=1.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - typer>=0.16
  - pip
  - pip:
      - --editable=.
