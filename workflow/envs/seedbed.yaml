# The environment of every job under `--sdm conda`. seedbed itself comes from the driver's installation.
channels: [conda-forge]
dependencies:
  - python=3.15
  - pip
  - pip:
      # The same builds as in a pip installation, so that results are the same.
      - charset-normalizer>=3.5
      - click>=8.5
      - cloudpickle>=3.1
      - filelock>=4.7
      - jinja2>=3.1
      - liac-arff>=2.5
      - lightgbm>=4.7
      - llvmlite>=0.50,<0.51
      - matplotlib>=3.11
      - numba>=0.68,<0.69
      - numpy>=2.5
      - optuna>=5.1
      - pandas>=3.1
      - pillow>=13
      - platformdirs>=4
      - pooch>=1.9
      - psutil>=7
      - pyarrow>=27
      - pydantic>=2.14
      - pyreadstat>=1.3
      - python-calamine>=0.12
      - rich>=15
      - ruamel.yaml>=0.19
      - scikit-learn>=1.10
      - scipy>=1.18
      - skops>=0.16
      - statsmodels>=0.15
      - threadpoolctl>=3.8
