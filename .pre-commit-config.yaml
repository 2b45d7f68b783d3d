# Install it with `pre-commit install`. It runs the same lint as CI.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, clang-format and mypy
        entry: ./pixiw run lint
        language: system
        pass_filenames: false
