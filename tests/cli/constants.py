import sys

COHORT = "counts.csv samples.csv --outcome group --min-auc 0.6"
PROGRAM = [sys.executable, "-m", "detectpanel_py"]
