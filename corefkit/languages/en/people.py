"""English titles, nouns for people and verbs of speech."""

from corefkit.languages.lists import lexicon, word_set
from corefkit.languages.people import People

_HIS_TITLES = (
    "mr sir lord master king prince duke earl count baron marquis viscount emperor sultan squire "
    "uncle father brother monsieur signor herr don comte vicomte"
)
_HER_TITLES = (
    "mrs miss ms lady dame madam queen princess duchess countess baroness empress aunt mother "
    "sister widow mademoiselle signora frau comtesse"
)
_OTHER_TITLES = (
    "dr professor captain colonel major general lieutenant sergeant admiral inspector judge "
    "reverend bishop parson president senator governor cousin nurse citizen citoyen"
)
_VAGUE_MEN = "man boy lad youth fellow gentleman lord master"
_VAGUE_WOMEN = "woman girl lass lady"

PEOPLE = People(
    titles={title: title for title in f"{_HIS_TITLES} {_HER_TITLES} {_OTHER_TITLES}".split()}
    | lexicon(
        mr="mister", mrs="missus missis", dr="doctor", professor="prof", captain="capt",
        colonel="col", reverend="rev", lieutenant="lt", madam="madame mme", aunt="auntie aunty",
        mademoiselle="mlle",
    ),
    married=word_set("mrs madam widow"),
    unmarried=word_set("miss mademoiselle"),
    ranks=word_set(
        "king queen prince princess duke duchess earl count countess baron baroness marquis "
        "viscount comte vicomte"
    ),
    gender=lexicon(
        masculine=f"{_HIS_TITLES} {_VAGUE_MEN} son husband nephew grandfather papa dad landlord",
        feminine=f"{_HER_TITLES} {_VAGUE_WOMEN} daughter wife niece grandmother mamma mama mum mom "
        "landlady mistress maid maiden bride governess hostess",
    ),
    seats=word_set("of"),
    articles=word_set("the"),
    conjunctions=word_set("and or nor &"),
    vague_nouns=word_set(
        f"{_VAGUE_MEN} {_VAGUE_WOMEN} child person creature thing one other latter former stranger "
        "friend companion speaker visitor guest rest first last same"
    ),
    contrasts=word_set("other first second third last next new former late elder eldest younger"),
    kin=lexicon(
        mother="mother mamma mama mum mom", father="father papa dad", wife="wife",
        husband="husband", uncle="uncle", aunt="aunt", grandmother="grandmother",
        grandfather="grandfather", brother="brother", sister="sister", son="son",
        daughter="daughter",
    ),
    kin_of="{owner}'s {kin}",
    speech_verbs=word_set(
        "said says asked asks replied replies answered cried exclaimed continued added observed "
        "remarked returned rejoined retorted responded inquired enquired demanded whispered "
        "murmured muttered shouted screamed called declared repeated interrupted interposed began "
        "resumed pursued protested suggested explained insisted urged pleaded sighed sobbed "
        "growled snapped stammered gasped thought announced agreed admitted went"
    ),
    introductions=("my name is", "my name 's", "my name was", "call me"),
    headings=word_set("chapter part book volume stave letter canto prologue epilogue"),
    numerals=word_set(
        "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
        "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty the first second third"
    ),
)  # fmt: skip
