"""SubRip and WebVTT: the cues' words, as turns that run on from cue to cue.

pysubs2 loses WebVTT's voices and reads its notes as speech, and webvtt-py refuses common SubRip.
"""

import html
import re
from collections.abc import Iterator

from corefkit.formats.assembly import Located
from corefkit.formats.io.source_text import Source
from corefkit.text import dialogue, transcripts

_TIMES = r"[^\S\n]*\d+:[\d:.,]+ *--> *[\d:.,]+.*"
# SubRip's next number may follow with no blank line. YouTube's cues begin with a space alone.
_CUE = rf"(?m)^{_TIMES}((?:\n(?!(?:\d+ *\n)?{_TIMES}).+)*)"
_VOICE = r"<v(?:\.[^\s<>]*)?\s++([^<>]*)>"
_TAG = r"(?i:</?(?:[bcisuv]|br|em|ruby|rt)(?:\.[^\s<>]*)?/?>|</?(?:font|lang|span)\b[^<>]*>)"
_STYLE = rf"<rt>[^<]*</rt>|{_TAG}|<\d[\d:.]+>|\{{\\[^{{}}]*\}}"


def recognise(head: str) -> bool:
    return bool(re.match(rf"WEBVTT(\s|$)|\s*1 *\n{_TIMES}\n", head))


def read(source: Source) -> Located:
    cues = re.findall(_CUE, text := "\n".join(source.lines))
    lines = list(_lines(cues, is_rolling="><c>" in text))
    if not lines:
        raise source.error(None, "there is no cue with words in it.", "Check the path.")
    labels = [re.match(r"\[?([^:]{1,40}?)\]?:\s+", words) for _, _, words in lines]
    labels = [m if m and transcripts.is_name(m[1]) else None for m in labels]
    # In a meeting, most cues name a speaker. In a film a few do, in capitals, and for one sentence.
    named = sum(bool(label or line[0]) for label, line in zip(labels, lines, strict=True))
    is_meeting = source.options.format == "dialogue" or 3 * named > max(len(cues), 3)
    turns: list[tuple[str | None, list[str]]] = []
    for (name, is_new, words), label in zip(lines, labels, strict=True):
        if label and not name and (is_meeting or label[0].isupper()):
            name, words = label[1], words[label.end() :]
        speaker, said = turns[-1] if turns else (None, [])
        has_ended = speaker and not is_meeting and said[-1].endswith((".", "?", "!"))
        if not said or (name != speaker if name else is_new or has_ended):
            turns.append((name, []))
        turns[-1][1].append(words)
    text, placed = dialogue.joined(
        [(name, " ".join(said)) for name, said in turns], [f"{n}: " * bool(n) for n, _ in turns]
    )
    yield 1, source.raw_text(text, turns=placed)


def _lines(cues: list[str], *, is_rolling: bool) -> Iterator[tuple[str | None, bool, str]]:
    """Each line's voice, whether a dash marks a new speaker, and its words.

    Rolling captions show each line again above the next.
    """
    last = ""
    for cue in cues:
        pieces = [None, *re.split(_VOICE, cue)]
        for voice, piece in zip(pieces[::2], pieces[1::2], strict=True):
            for line in re.split(r"\n|\\N", re.sub(_STYLE, "", piece or "")):
                words = " ".join(html.unescape(line).split())
                if (bare := re.sub(r"^(?:[-–—](?!\d)|>>)+ *", "", words)) and words != last:
                    yield voice and html.unescape(voice).strip(), bare != words, bare
                    last = words * is_rolling
