# Turns a --help text, already escaped, into roff. With part=options it leaves out all but the options.

/^ +\\-/ {
    sub(/^ +/, "")
    # The option and its placeholder, which one space may be all that parts from the meaning.
    match($0, /^(\\-[a-z], )?\\-\\-[a-z0-9\\-]+( [A-Z][A-Z,.:_]* | [A-Z] )?/)
    form = substr($0, 1, RLENGTH)
    meaning = substr($0, RLENGTH + 1)
    sub(/ $/, "", form)
    sub(/^ +/, "", meaning)
    printf ".TP\n\\fB%s\\fR\n\\&%s\n", form, meaning
    in_option = 1
    next
}

/^ / && in_option {
    sub(/^ +/, "")
    print "\\&" $0
    next
}

{ in_option = 0 }

part == "options" { next }

/^Usage: / {
    print "\\fB" substr($0, 8) "\\fR"
    next
}

/^$/ {
    starts_paragraph = 1
    next
}

{
    if (starts_paragraph) print ".PP"
    starts_paragraph = 0
    print
}
