# Replaces objects of the package, such as a limit, until the calling test ends.
local_package_bindings <- function(..., frame = parent.frame()) {
  namespace <- asNamespace("heritwin")
  names <- ...names()
  rlang::env_binding_unlock(namespace, names)
  withr::defer(rlang::env_binding_lock(namespace, names), frame)
  rlang::local_bindings(..., .env = namespace, .frame = frame)
}
