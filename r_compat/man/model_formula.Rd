% Written by tools/generate.py from the Python source. Do not edit.
\name{model_formula}
\alias{model_formula}
\title{Return the model in plain arithmetic, with the centring and scaling folded into its numbers}
\description{
Return the model in plain arithmetic, with the centring and scaling folded into its numbers.
}
\usage{
model_formula(model)
}
\arguments{
\item{model}{A fitted panel, such as \samp{fit$final_model}.}
}
\value{
Text that gives the log odds or the risk score, the definitions that they use, and the rule that assigns a class or a risk group.
}
\seealso{\link{detectpanelpy}, for the input that is accepted and the methods of results.}
