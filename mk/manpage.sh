#!/bin/sh
# Writes the manual page from the command's own help: manpage.sh COMMAND TEMPLATE
set -eu
command=$1
template=$2

describe() {
    echo ".SS $1"
    "$command" "$1" --help | sed 's/\\/\\e/g; s/-/\\-/g' | awk '
        sub(/^Usage: /, "") { print ".B " $0; next }
        /^Options:/ { in_options = 1; next }
        /^$/ { print ".PP"; next }
        in_options && /^  (    )?\\-/ {
            sub(/^ +/, "")
            split($0, columns, /  +/)
            print ".TP\n.B " columns[1]
            if (columns[2] != "") print "\\&" columns[2]
            next
        }
        in_options { sub(/^ +/, "") }
        { print "\\&" $0 }'
}

names=$("$command" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
echo ".TH SCENEBLOB 1 \"\" \"$("$command" --version)\""
sed '/^@COMMANDS@$/,$d' "$template"
for name in $names; do
    describe "$name"
done
sed '1,/^@COMMANDS@$/d' "$template"
