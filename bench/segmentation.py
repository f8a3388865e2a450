#!/usr/bin/env python3
"""Scores `topick tokenize` against Chinese text that people have cut into words.

    bench/segmentation.py GOLD [FLAGS OF TOKENIZE]

GOLD is CoNLL-U, or has a sentence a line with spaces between words; it may be compressed by xz.
A word is right if both its ends are. Punctuation, which topick drops, is not counted.
"""

import json
import lzma
import subprocess
import sys
import unicodedata
from pathlib import Path

TOPICK = str(Path(__file__).parent.parent / "build/bin/topick")
KEEP_ALL = "--stop-words none --keep-numbers --names split --min-documents 1 --max-document-share 1"


def read_gold(path: Path) -> list[list[str]]:
    data = path.read_bytes()
    text = (lzma.decompress(data) if path.suffix == ".xz" else data).decode("utf-8-sig")
    if ".conllu" not in path.suffixes:
        return [line.split() for line in text.splitlines() if line.strip()]
    return [
        [row.split("\t")[1] for row in block.splitlines() if row.split("\t")[0].isdigit()]
        for block in text.strip().split("\n\n")
    ]


def spans(words: list[str]) -> list[tuple[int, int]]:
    """Where each word starts and ends, counting only letters and digits."""
    result, start = [], 0
    for word in words:
        folded = unicodedata.normalize("NFKC", word).casefold()
        if length := sum(character.isalpha() or character.isdecimal() for character in folded):
            result.append((start, start + length))
            start += length
    return result


def main(path: str, *flags: str) -> None:
    gold = read_gold(Path(path))
    command = [str(TOPICK), *"tokenize --docs /dev/stdin --docs-format lines --json -q".split()]
    rows = subprocess.check_output(
        [*command, *KEEP_ALL.split(), *flags],
        input="".join("".join(words) + "\n" for words in gold).encode(),
    )
    right = wanted = found = 0
    for words, row in zip(gold, json.loads(rows), strict=True):
        theirs, ours = spans(words), spans(row["text"].split())
        right += len(set(theirs) & set(ours))
        wanted += len(theirs)
        found += len(ours)
    print(
        f"{wanted} words: precision {right / found:.3f}, recall {right / wanted:.3f}, "
        f"F1 {2 * right / (wanted + found):.3f}"
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
