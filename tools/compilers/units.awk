# Joins C++ files into units of up to 14, which compile much faster since each parses Eigen once.
# Files of one folder that define the same private name go into different units.
#
#   awk -v stem=FOLDER/NAME -f units.awk FILES     writes FOLDER/NAME1.cpp and so on

FNR == 1 { files[++count] = FILENAME; folder = FILENAME; sub(/[^\/]*$/, "", folder) }
/^namespace \{/ { is_private = 1; next }
/^\}  \/\/ namespace$/ { is_private = 0 }
is_private && /^[A-Za-z]/ && !/^template/ {
  name = $0
  gsub(/<[^=(]*>/, "", name)
  sub(/ *([(={;[]| : | final).*/, "", name)
  sub(/.*[ &*]/, "", name)
  names[count] = names[count] " " folder name
}

function fits(unit, own,    k) {
  for (k in own) if ((unit, own[k]) in taken) return 0
  return size[unit] < 14
}

END {
  for (file = 1; file <= count; file++) {
    split(names[file], own)
    for (unit = 1; !fits(unit, own); unit++) continue
    for (k in own) taken[unit, own[k]]
    size[unit]++
    print "#include \"" files[file] "\"" > (stem unit ".cpp")
  }
}
