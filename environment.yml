# conda env create -f environment.yml, or micromamba create -f environment.yml, in a clone.
name: memrl-edu
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - anywidget>=0.9.13
  - autograd>=1.7
  - charset-normalizer>=3.4
  - gymnasium>=1.1
  - ipython>=8.20
  - ipywidgets>=8.1
  - jinja2>=3.1
  - joblib>=1.4
  - jupyterlab>=4.4
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2.0
  - packaging>=23.2
  - pillow>=10.3
  - psutil>=6.0
  - scipy>=1.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - traitlets>=5.14
  - typer>=0.16
  - pip
  - pip:
      - --editable=.
