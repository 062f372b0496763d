# ---- Transforms ----

transformed <- function(values, transform) log(pmax(values, transform$floor) + transform$shift)
