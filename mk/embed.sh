#!/bin/sh
# Writes text files as C initialisers.
#   embed.sh text FILE            the characters of one file, then a zero
#   embed.sh table ROOT FILE...   a row {"name under ROOT", text} for each file
set -eu

text() {
    od -An -v -to1 "$1" | sed "s/ *\([0-7][0-7][0-7]\)/'\\\\\1',/g"
    echo 0
}

if [ "$1" = text ]; then
    text "$2"
else
    root=$2
    shift 2
    for file; do
        echo "{\"${file#"$root"/}\", (const char[]){"
        text "$file"
        echo '}},'
    done
fi
