# rpart's risks for new rows: Rscript rpart.R default|tuned TRAIN.csv NEW.csv OUT.csv
# The class is the column `y`. The seconds of the fit are printed.
library(rpart)
arguments <- commandArgs(trailingOnly = TRUE)
train <- read.csv(arguments[2], na.strings = "")
rows <- rbind(train, read.csv(arguments[3], na.strings = ""))
rows[] <- lapply(rows, function(column) if (is.character(column)) factor(column) else column)
rows$y <- factor(rows$y)
new <- rows[-seq_len(nrow(train)), ]
train <- rows[seq_len(nrow(train)), ]

# With equal priors, rpart makes splits that only change the risk of a rare class.
grow <- function(rows, setting) {
  shares <- prop.table(table(rows$y))
  prior <- if (setting$equal) (shares > 0) / sum(shares > 0) else shares
  rpart(y ~ ., rows, parms = list(split = "information", prior = as.vector(prior)), cp = 0,
        minbucket = setting$minbucket, maxdepth = 8, xval = 0, maxcompete = 0, maxsurrogate = 0)
}

# The class shares of the training rows in each new row's leaf, once pruned to so many leaves
risks <- function(tree, leaves, rows, new) {
  tree <- prune(tree, cp = min(tree$cptable[tree$cptable[, "nsplit"] < leaves, "CP"]))
  tree$frame$yval <- seq_len(nrow(tree$frame))
  leaf <- function(rows) factor(predict(tree, rows, type = "vector"), tree$frame$yval)
  counts <- table(leaf(rows), rows$y) + 1e-6
  prop.table(counts, 1)[as.integer(leaf(new)), ]
}

auc <- function(y, risks) mean(sapply(unique(as.integer(y)), function(class) {
  is_case <- as.integer(y) == class
  (mean(rank(risks[, class])[is_case]) - (sum(is_case) + 1) / 2) / sum(!is_case)
}))

tuned <- function() {
  settings <- expand.grid(equal = c(FALSE, TRUE), minbucket = c(7, 20))
  sizes <- c(8, 16)
  folds <- rank(as.integer(train$y), ties.method = "random") %% 3
  scores <- sapply(seq_len(nrow(settings)), function(index) rowSums(sapply(0:2, function(fold) {
    seen <- train[folds != fold, ]
    held <- train[folds == fold, ]
    tree <- grow(seen, settings[index, ])
    sapply(sizes, function(leaves) auc(held$y, risks(tree, leaves, seen, held)))
  })))
  best <- arrayInd(which.max(scores), dim(scores))
  risks(grow(train, settings[best[2], ]), sizes[best[1]], train, new)
}

set.seed(0)
time <- system.time(found <- if (arguments[1] == "tuned") tuned() else predict(rpart(y ~ ., train), new))
write.csv(unclass(found), arguments[4], row.names = FALSE)
cat(time[["user.self"]] + time[["sys.self"]])
