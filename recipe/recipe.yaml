# A conda package of this checkout; docs/install.md says how to build and install it.
package:
  name: qg_root
  version: 1.1.0

source:
  path: ..

build:
  number: 0
  skip: win
  script:
    env:
      QG_WITH_ROOT: "ON"
    content: ${{ PYTHON }} -m pip install . --no-build-isolation --no-deps
  python:
    entry_points:
      - qg-root = qg_root.cli:main

requirements:
  build:
    - ${{ compiler('cxx') }}
    - cmake
    - ninja
  host:
    - python
    - pip
    - scikit-build-core >=1.0
    - pybind11 >=2.13
    - root_base
    - fastjet-cxx
    - fastjet-cxx-devel
    - libdeflate
    - libhwy
    - nlohmann_json
  run:
    - python
    - ${{ pin_compatible('root_base', upper_bound='x.x.x') }}
    - ${{ pin_compatible('fastjet-cxx', upper_bound='x.x') }}
    - awkward >=2.6
    - cramjam >=2.8
    - emcee >=3.1
    - filelock >=3.13
    - jinja2 >=3.1
    - loky >=3.4
    - matplotlib-base >=3.8
    - mplhep >=0.4
    - numpy >=2
    - pooch >=1.8
    - pydantic >=2.12
    - rich >=13
    - ruamel.yaml >=0.18
    - scipy >=1.12
    - threadpoolctl >=3
    - uproot >=5.5
  ignore_run_exports:
    from_package:
      - fastjet-cxx-devel
      - libhwy  # only its headers are used

tests:
  - script:
      - qg-root init embedded://herwig > herwig.yaml
      - qg-root count herwig.yaml

about:
  summary: Quark/gluon jet tagging for ROOT without labels or simulation of your jets
  license: GPL-3.0-or-later
  license_file: LICENSE
