# Simulate a small experiment and record what DESeq2 makes of it. Run in this folder: Rscript record.R
suppressPackageStartupMessages(library(DESeq2))
set.seed(1)
n <- 24
genes <- 400
metadata <- data.frame(
  sample = sprintf("S%02d", 1:n),
  group = rep(c("Case", "Control", "Other"), each = n / 3),
  batch = rep(c("a", "B"), n / 2),
  age = round(rnorm(n), 2)
)
base <- 2^runif(genes, -2, 11)
effect <- function(share) rnorm(genes) * (runif(genes) < share)
log_fold <- outer(effect(0.3), metadata$group == "Case") + outer(effect(0.3), metadata$batch == "B") +
  outer(effect(0.2), metadata$age / 2)
mu <- outer(base, runif(n, 0.6, 1.6)) * 2^log_fold
dispersion <- (0.1 + 1 / base) * exp(rnorm(genes, sd = 0.5))
counts <- matrix(rnbinom(genes * n, mu = mu, size = 1 / dispersion), genes,
                 dimnames = list(sprintf("G%03d", 1:genes), metadata$sample))
counts[1, ] <- ifelse(metadata$group == "Other", 40L, 0L)  # absent from both groups compared
write.csv(counts, "counts.csv", quote = FALSE)
write.csv(metadata, "metadata.csv", quote = FALSE, row.names = FALSE)

metadata$group <- factor(metadata$group)
metadata$batch <- factor(metadata$batch, c("a", "B"))
record <- function(case, design, ...) {
  dds <- DESeqDataSetFromMatrix(counts, metadata, design)
  table <- results(DESeq(dds[rowSums(counts) >= 10, ], quiet = TRUE), ...)
  data.frame(case, feature = rownames(table), signif(as.data.frame(table), 7))
}
pair <- c("group", "Case", "Control")
recorded <- rbind(
  record("plain", ~group, contrast = pair),
  record("adjusted", ~ batch + age + group, contrast = pair),
  record("interaction", ~ batch * group, contrast = pair),
  record("numeric", ~ group + age, name = "age"),
  record("threshold", ~group, contrast = pair, lfcThreshold = 0.5, alpha = 0.05),
  record("less", ~group, contrast = pair, lfcThreshold = 0.5, altHypothesis = "less"),
  record("lessAbs", ~group, contrast = c("group", "Other", "Control"), lfcThreshold = 1, altHypothesis = "lessAbs")
)
write.csv(recorded, gzfile("results.csv.gz"), quote = FALSE, row.names = FALSE)
writeLines(paste0("DESeq2 ", packageVersion("DESeq2"), ", ", R.version.string), "version.txt")
