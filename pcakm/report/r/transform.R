# ---- Transforms ----

transformed <- function(values, transform) {
  switch(transform$kind, log = log, sqrt = sqrt)(pmax(values, transform$floor) + transform$shift)
}
