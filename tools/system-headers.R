# Prints the compiler flags that find R's headers and those of the LinkingTo packages. As system
# headers, they keep their warnings to themselves.

packages <- trimws(strsplit(read.dcf("DESCRIPTION", "LinkingTo"), ",")[[1]])
folders <- vapply(packages, function(name) system.file("include", package = name), "")
cat(paste("-isystem", c(R.home("include"), folders)))
