"""The stored forms of models and results.

`codec.py` converts stored classes. Each file format has a module, and `migrations/` updates older files.
"""
