# Turns the tables of keys in configuration.md, already escaped, into roff.

function plain(text) {
    while (match(text, /\[[^][]+\]\([^)]*\)/)) {
        link = substr(text, RSTART + 1, RLENGTH - 1)
        text = substr(text, 1, RSTART - 1) substr(link, 1, index(link, "]") - 1) substr(text, RSTART + RLENGTH)
    }
    gsub(/`/, "", text)
    return text
}

BEGIN { FS = " *[|] *" }

/^## / { heading = substr($0, 4) }

heading ~ / keys$/ && /^\| Key / { print ".SH " toupper(heading) }

heading ~ / keys$/ && /^\| `/ {
    usual = $3 == "required" ? $3 : "default: " plain($3)
    printf ".TP\n\\fB%s\\fR (%s)\n\\&%s\n.br\nValues: %s.\n", plain($2), usual, plain($5), plain($4)
}
