import detectpanel_py as dp
from tests.plotting.helpers import get_texts


def test_plot_pca_outliers_names_the_outlier_and_the_explained_variance(awkward_expression):
    expression, _ = awkward_expression
    expression = expression.copy()
    expression["-0.7x"] += 8
    outliers = dp.flag_pca_outliers(expression, threshold=8)
    ax = dp.plot_pca_outliers(outliers)
    assert get_texts(ax.texts) == ["-0.7x"]
    assert f"{outliers.attrs['percent_variance'][0]:.1f}%" in ax.get_xlabel()
