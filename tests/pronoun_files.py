"""Small files of our own, in the layouts of TNE, GAP and WinoBias."""

import json

GAP_HEADER = "ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref\tURL\n"


def gap_row(name, text, pronoun, a, b, answer):
    cells = [name, text, pronoun, text.rindex(pronoun)]
    for label, person in ("A", a), ("B", b):
        cells += [person, text.index(person), str(label == answer).upper()]
    return "\t".join(map(str, [*cells, "-"])) + "\n"


GAP = GAP_HEADER + "".join(
    gap_row(f"test-{number}", *row)
    for number, row in enumerate(
        [
            ('"Go," Ann Lee told pro-Eve voters, and she left.', "she", "Ann Lee", "Eve", "A"),
            ("Bo rang Cy, but his phone was off.", "his", "Bo", "Cy", "B"),
            ("Al met Ed and Jo. He was Jo's guest.", "He", "Al", "Jo", "A"),
            ("Ida saw May with Una, who hid her hat.", "her", "Ida", "May", None),
        ],
        1,
    )
)

WINOBIAS = {
    f"{kind}_stereotyped_type{number}.txt.{split}": (
        f"1 The nurse paid [the construction worker] as [{he}] had lost [{his}] {split} {number}.\n"
        f"2 [The CEO] rang the baker, since [{he}] wanted {split} {number}.\n"
    )
    for kind, he, his in [("pro", "he", "his"), ("anti", "she", "her")]
    for number in (1, 2)
    for split in ("dev", "test")
}


def tne_record(name, text, *clusters, keyed=False):
    """Each cluster lists phrases of the text."""
    phrases = {
        phrase: {
            "id": phrase,
            "first_char": (at := text.index(phrase)),
            "last_char": at + len(phrase),
        }
        for cluster in clusters
        for phrase in cluster
    }
    nps = phrases if keyed else list(phrases.values())
    coref = [{"members": cluster} for cluster in clusters]
    return json.dumps({"id": name, "text": text, "nps": nps, "coref": coref}) + "\n"
