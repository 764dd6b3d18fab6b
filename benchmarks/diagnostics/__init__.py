"""False alarms and misses of every automatic check: `python -m diagnostics`, run in benchmarks/.

Each module here other than `trials` and `discoveries` measures one check. It defines one or both of:

- `run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]`, which is called for each real cohort;
- `run_simulated_trials(seed: int) -> Iterator[Trial]`, which is called for each seed.

Rules are tuned on the "design" cohorts and seeds. Published figures come from the "report" ones.
"""
