"""The corpora known by name: who made them, on what terms, and how they are scored."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from corefkit.corpora import layouts
from corefkit.corpora.corpus import Corpus
from corefkit.document import Document
from corefkit.errors import some
from corefkit.formats import File, ReadOptions

_ENGLISH, _FRENCH = ReadOptions(language="en"), ReadOptions(language="fr")
_GUM_LICENCE = "annotations CC BY 4.0; texts by genre, some non-commercial"


def own(name: str) -> Corpus:
    return Corpus(name, "your own", layouts.by_paths)


def of_corefud(name: str, treebanks: Sequence[str]) -> Corpus:
    """Describe some treebanks of a CorefUD release that the user has added."""
    return Corpus(
        name=name,
        description=f"CorefUD: {some(treebanks)}",
        layout=partial(layouts.corefud, treebanks),
        match="head",
        singletons="drop",
        licence="each treebank's own: see its LICENSE.txt",
        credit="CorefUD, Nedoluzhko et al. 2022, and the makers named in each treebank's README",
    )


def _from_folders(pattern: str) -> Callable[[File, Document], str | None]:
    """Take a document's genre from the last match in the names of its file's folders."""
    return lambda file, _: next(reversed(re.findall(pattern, str(file.relative.parent))), None)


CATALOGUE = {
    corpus.name: replace(corpus, scheme=corpus.scheme or corpus.name)  # most have their own
    for corpus in (
        Corpus(
            name="sample",
            description="40 short English documents, model-written and model-labelled",
            reading=_ENGLISH,
            layout=layouts.by_paths,
            licence="Apache-2.0",
            credit="written and labelled by a language model for corefkit",
            caveat="sample is a demonstration: 40 short documents, model-written and "
            "model-labelled. Its scores show that things run, not how well they work.",
            folder=Path(__file__).parent / "sample",
        ),
        Corpus(
            name="ancor",
            description="spoken French: interviews and dialogues",
            reading=_FRENCH,
            layout=layouts.by_names(".tei", ".aa", ".xml"),
            licence="CC BY-NC-SA 4.0",
            credit="Muzerelle et al. 2014; TEI release by Grobol et al.; DeCOFre's split",
            caveat="This is ANCOR's TEI release under DeCOFre's split. The CROC paper had more "
            "mentions and another split, so its figures are not comparable with these.",
            megabytes=215,
            genre=_from_folders("ESLO|OTG|UBS"),
        ),
        Corpus(
            name="ancor-glozz",
            description="ANCOR as first released, in Glozz files",
            reading=_FRENCH,
            layout=layouts.by_names(".aa"),
            scheme="ancor",
            licence="OTG and UBS: CC BY-SA; ESLO: CC BY-NC-SA",
            credit="Muzerelle et al. 2014; DeCOFre's split",
            obtain="ORTOLANG (hdl.handle.net/11403/ortolang-000903/v3)",
            splits_of="ancor",
            genre=_from_folders("ESLO|OTG|UBS"),
        ),
        Corpus(
            name="gum",
            description="English in 15 genres, with speakers and gold syntax",
            reading=_ENGLISH,
            layout=layouts.by_names(".conllu", preferring="dep"),
            licence=_GUM_LICENCE,
            credit="Zeldes 2017 and the annotators named in LICENSE.txt",
            megabytes=24,
        ),
        Corpus(
            name="litbank",
            description="English fiction; six entity types only",
            reading=_ENGLISH,
            layout=layouts.by_names(".conll"),
            licence="CC BY 4.0",
            credit="Bamman, Lewke and Mansoor 2020",
            caveat="Published figures on LitBank pool all ten folds, as --folds 10 does. Fewer "
            "folds are not comparable with them.",
            megabytes=13,
        ),
        Corpus(
            name="ontogum",
            description="GUM under OntoNotes' guidelines, with no singletons",
            reading=_ENGLISH,
            layout=layouts.by_names(".conllu", ".conll", preferring="ontogum"),
            scheme="ontonotes",
            singletons="drop",
            licence=_GUM_LICENCE,
            credit="Zhu, Pradhan and Zeldes 2021; Zeldes 2017 and the annotators in LICENSE.txt",
            caveat="OntoGUM stands in for CoNLL-2012, but their figures are not comparable.",
            megabytes=25,
            splits_of="gum",
        ),
        Corpus(
            name="democrat",
            description="written French",
            reading=_FRENCH,
            layout=layouts.by_names("-urs.xml"),
            licence="CC BY-SA 4.0",
            credit="Landragin and the Democrat project; DeCOFre's split",
            megabytes=115,
        ),
        Corpus(
            name="arrau",
            description="ARRAU 2.1's free parts: GNOME and Pear Stories",
            reading=_ENGLISH,
            layout=layouts.by_names(".mmax"),
            licence="posted under Apache-2.0; the texts carry their own notices",
            credit="Uryupina, Poesio et al.",
            caveat="These are ARRAU's free parts. CRAC 2018 used its RST part, and those figures "
            "are not comparable with these.",
            megabytes=3,
            genre=lambda file, _: "pear" if file.stem.startswith("pear") else "gnome",
        ),
        Corpus(
            name="pd",
            description="Phrase Detectives: gold to test on, any silver to train on",
            reading=_ENGLISH,
            layout=layouts.phrase_detectives,
            licence="none stated: use for evaluation only",
            credit="Poesio, Yu et al., and the game's players",
            caveat="Published figures are for release 2.1.4, trained on all its silver documents.",
            obtain="github.com/dali-ambiguity",
        ),
        Corpus(
            name="tne",
            description="English news: base noun phrases, without it or possessive pronouns",
            reading=_ENGLISH,
            layout=layouts.by_files(
                "tne", {"train-v1.1.jsonl": "train", "dev-v1.1.jsonl": "dev", "test.jsonl": "test"}
            ),
            licence="MIT; the texts are from Wikinews, CC BY 2.5",
            credit="Elazar, Basmov, Goldberg and Tsarfaty 2022",
            caveat="TNE marks base noun phrases, and no it, possessive or demonstrative pronoun; "
            "those are not scored. Two documents overlap GUM: r1821 (train) with "
            "GUM_news_stampede (train), and r569 (test) with GUM_news_iodine (dev).",
            megabytes=15,
            withheld=("r569",),
        ),
        Corpus(
            name="gap",
            description="English Wikipedia passages, each with one pronoun and two names",
            reading=_ENGLISH,
            layout=layouts.by_files(
                "gap",
                {
                    "gap-development.tsv": "train",
                    "gap-validation.tsv": "dev",
                    "gap-test.tsv": "test",
                },
            ),
            licence="Apache-2.0; the texts are from Wikipedia, CC BY-SA",
            credit="Webster, Recasens, Axelrod and Baldridge 2018",
            caveat="GAP's development file is the training split here. A model that learned from "
            "it is not comparable with published ones that did not.",
            megabytes=3,
        ),
        Corpus(
            name="winobias",
            description="English sentences whose pronoun follows or defies a gender stereotype",
            reading=_ENGLISH,
            layout=layouts.by_files(
                "winobias",
                {
                    f"{kind}_stereotyped_type{number}.txt.{split}": split
                    for split, number, kind in product(("dev", "test"), (1, 2), ("pro", "anti"))
                },
            ),
            licence="MIT",
            credit="Zhao, Wang, Yatskar, Ordonez and Chang 2018",
            caveat="These are accuracies, where choosing either person by chance gets 50. The "
            "WinoBias paper gives CoNLL F1, which is not comparable with them.",
            megabytes=1,
            evaluation_only=True,
        ),
        Corpus(
            name="gicoref",
            description="English about people, with singular they and neopronouns",
            reading=_ENGLISH,
            layout=layouts.by_files("conll", {"coref.combo.conll": "test"}),
            singletons="drop",
            licence="BSD 3-Clause; the texts have their own owners: use for evaluation only",
            credit="Cao and Daumé 2020",
            caveat="GICoref marks people only, so a system's other entities lower its precision.",
            megabytes=1,
            evaluation_only=True,
        ),
        Corpus(
            name="fantasy",
            description="three long English tales, each whole, from FantasyCoref",
            reading=_ENGLISH,
            layout=layouts.by_files("conll", {"test.english.v4_gold_conll": "test"}),
            scheme="ontonotes",
            singletons="drop",
            licence="none stated: use for evaluation only",
            credit="Han et al. 2021",
            caveat="These are FantasyCoref's three additional tales, and not its Grimm test set.",
            megabytes=3,
            evaluation_only=True,
        ),
        Corpus(
            name="narc",
            description="Norwegian, in Bokmål and Nynorsk, with gold syntax",
            reading=ReadOptions(language="no"),
            layout=layouts.by_names(".conllu"),
            match="head",
            singletons="drop",
            licence="CC0, but the texts may not be republished as works of their own",
            credit="Mæhlum et al. 2022; UD-NARC's conversion",
            caveat="This is UD-NARC's conversion, with heads taken from its parses. Figures on "
            "CorefUD's releases of NARC are only a guide to these.",
            megabytes=38,
            genre=_from_folders("bokmaal|nynorsk"),
            heads_from_parses=True,
        ),
        Corpus(
            name="openboek",
            description="the openings of nine Dutch novels",
            reading=ReadOptions(language="nl"),
            layout=layouts.by_names(".conll"),
            match="head",
            singletons="drop",
            licence="CC BY 4.0",
            credit="van Cranenburgh and van Noord 2022",
            caveat="The split of OpenBoek, by novel, is corefkit's own, so published figures are "
            "not comparable with these.",
            megabytes=7,
        ),
        Corpus(
            name="gerdracor",
            description="acts of German plays",
            reading=ReadOptions(language="de"),
            layout=layouts.by_names(".conll"),
            match="head",
            singletons="drop",
            licence="CC0",
            credit="Pagel and Reiter 2020",
            caveat="Eight of GerDraCor-Coref's 84 acts have an unmatched bracket, and are left "
            "out. The split, by play, is corefkit's own, so published figures are not comparable.",
            megabytes=46,
            broken=(
                "Braut_Act1", "Lucie_Act1", "Lucie_Act2", "Nathan_Act1", "Nathan_Act2",
                "Nathan_Act5", "Schroffenstein_Act2", "Schroffenstein_Act3",
            ),
        ),
        Corpus(
            name="ancora",
            description="Spanish news, with zeros: CorefUD's dev file only",
            reading=ReadOptions(language="es"),
            layout=layouts.ancora,
            match="head",
            singletons="drop",
            licence="CC BY 4.0",
            credit="Recasens and Martí 2010; CorefUD's conversion, from a third party's copy",
            caveat="This is only the dev file of CorefUD's AnCora, split by document. Published "
            "systems learn from ten times as much, and their figures are not comparable.",
            megabytes=4,
        ),
        Corpus(
            name="golem",
            description="fan fiction in seven languages; characters only, with zeros",
            layout=layouts.golem,
            match="head",
            singletons="drop",
            licence="CC BY-NC 4.0: use for evaluation only",
            credit="the GOLEM project",
            caveat="These are GOLEMcoref's dev files, two to four stories a language, with heads "
            "taken from their parses. Only characters are marked, so a system's other entities "
            "lower its precision.",
            megabytes=5,
            genre=lambda file, _: layouts.golem_language(file),
            language=lambda file: layouts.GOLEM_LANGUAGES[layouts.golem_language(file)],
            heads_from_parses=True,
            evaluation_only=True,
        ),
        Corpus(
            name="conll2012",
            description="OntoNotes 5.0 in English, with no singletons",
            reading=_ENGLISH,
            layout=layouts.conll2012,
            scheme="ontonotes",
            singletons="drop",
            licence="LDC licence",
            credit="the OntoNotes project and the CoNLL-2012 shared task",
            obtain="the LDC",
            genre=lambda _, document: (
                document.name.partition("/")[0] if "/" in document.name else None
            ),
        ),
        Corpus(
            name="crac2018",
            description="ARRAU's RST part, as in the CRAC 2018 shared task",
            reading=_ENGLISH,
            layout=layouts.crac2018,
            scheme="arrau",
            licence="LDC licence",
            credit="Uryupina, Poesio et al.",
            obtain="the LDC",
        ),
    )
}  # fmt: skip
