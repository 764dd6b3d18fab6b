\name{setup_python}
\alias{setup_python}
\title{Set up the Python side}
\description{
Makes a Python environment under \code{tools::R_user_dir("detectpanelpy")}, replacing an earlier one,
and installs detectpanel-py in it, with an rpy2 that suits this R. Call it once, and again after
upgrading R. Later sessions use that environment unless \env{RETICULATE_PYTHON} names another.
}
\usage{
setup_python(source = NULL, python = "python3", extras = character())
}
\arguments{
\item{source}{The folder or wheel of detectpanel-py. By default, the folder from which this R package was installed.}
\item{python}{Python 3.11 or later, built with a shared library.}
\item{extras}{Optional parts to install: \code{"deseq2"} for \code{run_deseq2}.}
}
\value{The path of the environment's Python, invisibly.}
