#!/bin/sh
# Writes text files as C initialisers.
#   embed.sh text FILE                 the characters of one file, then a zero
#   embed.sh table HASH ROOT FILE...   a row {"name under ROOT", text} for each file, and the hash
set -eu

text() {
    od -An -v -to1 | sed "s/ *\([0-7][0-7][0-7]\)/'\\\\\1',/g"
    echo 0
}

if [ "$1" = text ]; then
    text < "$2"
else
    hash=$2
    root=$3
    shift 3
    echo "#define SCB_KERNEL_HASH \"$hash\""
    for file; do
        echo "{\"${file#"$root"/}\", (const char[]){"
        sed "s/UNHASHED/$hash/" "$file" | text
        echo '}},'
    done
fi
