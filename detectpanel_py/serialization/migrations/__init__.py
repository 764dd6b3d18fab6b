"""Everything that exists only for the files of earlier releases.

| release | panel.json | result.json | run.json | results saved from R |
| --- | --- | --- | --- | --- |
| first (0.1) | version 1 | none | no version | name a module and a class |
| second | version 2 | version 1 | no version | name a storage key |

The names and limits in these modules describe what those releases wrote, so they do not follow later changes.
"""
