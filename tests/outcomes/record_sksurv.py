"""Write scikit-survival's results on cohort.csv to from_sksurv.json. Run it in this directory."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import sksurv
from sksurv import metrics
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

HORIZONS = [3, 8]

cohort = pd.read_csv("cohort.csv")
untied = Surv.from_dataframe("event", "exact", cohort)
tied = Surv.from_dataframe("event", "time", cohort)
survival = np.exp(-np.outer(np.exp(cohort["a"]), [0.3, 0.8]))
ridge_model = CoxPHSurvivalAnalysis(5.0, ties="efron", tol=1e-14).fit(cohort[["a", "b", "c"]], tied)
results = {
    "version": sksurv.__version__,
    "ridge": ridge_model.coef_.tolist(),
    "harrell": metrics.concordance_index_censored(tied["event"], tied["time"], cohort["a"])[0],
    "uno": metrics.concordance_index_ipcw(untied, untied, cohort["a"], tau=8)[0],
    "auc": metrics.cumulative_dynamic_auc(untied, untied, cohort["a"], HORIZONS)[0].tolist(),
    "brier": metrics.brier_score(untied, untied, survival, HORIZONS)[1].tolist(),
}
Path("from_sksurv.json").write_text(json.dumps(results) + "\n")
