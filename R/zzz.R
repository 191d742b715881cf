# Numbers become text in the names of parameters as well as in print, so the session's decimal mark
# must not reach them. And the C locale, which clusters often give, knows only ASCII, and would turn
# an accent into its bytes. Both are set aside until the calling function returns.
local_text_conventions <- function(frame = parent.frame()) {
  if (getOption("OutDec") != ".") withr::local_options(OutDec = ".", .local_envir = frame)
  if (Sys.getlocale("LC_CTYPE") %in% c("C", "POSIX")) {
    withr::defer(Sys.setlocale("LC_CTYPE", "C"), frame)
    # The first of these names that the system knows. Without any, the locale stays as it is.
    Find(function(name) nzchar(suppressWarnings(Sys.setlocale("LC_CTYPE", name))), utf8_locales)
  }
}

utf8_locales <- c("C.UTF-8", "en_US.UTF-8")

# The names of the functions through which a user enters the package.
entry_points <- function(namespace) {
  path <- getNamespaceInfo(namespace, "path")
  declared <- parseNamespaceFile(basename(path), dirname(path))
  methods <- declared$S3methods[grepl("twin", declared$S3methods[, 2]), ]
  intersect(c(declared$exports, paste(methods[, 1], methods[, 2], sep = ".")), names(namespace))
}

# Each of them starts with local_text_conventions(), so that a new one cannot forget to. This runs
# once, at installation, and the file's name makes it the last.
local({
  namespace <- topenv()
  for (name in entry_points(namespace)) {
    body(namespace[[name]]) <- call("{", quote(local_text_conventions()), body(namespace[[name]]))
  }
})
