# The hooks use the active environment: pip install -e ".[lint]" && pre-commit install
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix --force-exclude
        language: system
        types_or: [python, pyi]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types: [python]
      - id: generate
        name: generated files
        entry: python tools/generate.py
        language: system
        files: ^(detectpanel_py|r_compat|tools)/
        pass_filenames: false
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^(detectpanel_py/|pyproject\.toml$)
        pass_filenames: false
