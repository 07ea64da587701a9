"""Files for tests: small projects in each format, and documents to and from text."""

from pathlib import PurePath

from corefkit.formats import FORMATS, File, ReadOptions
from corefkit.formats.io.source_text import Faults, Source


def written(document, format):
    return "".join(FORMATS[format].write([document]))


def parsed(text, format):
    source = Source(File("file", PurePath("file"), None), text, "file", ReadOptions(), Faults())
    return [document for _, document in FORMATS[format].read(source)]


def tabbed(text):
    lines = [line.strip() for line in text.strip().split("\n")]
    return "".join((line if line[:1] == "#" else "\t".join(line.split())) + "\n" for line in lines)


def lay_out(folder, files, rename=("", "")):
    for name, text in files.items():
        (path := folder / name.replace(*rename)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.replace(*rename).encode())


BRAT = {
    "ida.ann": "T1\tPER 0 4\tIda \nT2\tPER 11 14\ther\nT3\tOBJ 11 14;19 22\ther van\n"
    "T4\tOBJ 25 27\tIt\nT5\tExpletive 37 39\tit\nR1\tCoreference Arg1:T2 Arg2:T1\n"
    "R2\tOwns Arg1:T1 Arg2:T3\n*\tEquiv T3 T4\nA1\tGender T1 fem\n#1\tAnnotatorNotes T1\tsure\n",
    "ida.txt": "Ida parked her old van.\r\nIt leaks if it rains.",
}

DEMOCRAT = {
    "conte-urs.xml": """<TEI><prefixDef replacementPattern="../xml/conte.xml#$1"/>
<annotationGrp subtype="MENTION"><span xml:id="a" from="text:w1" to="text:w2"/>
<span xml:id="b" from="text:w3" to="text:w3"/></annotationGrp>
<annotationGrp subtype="CHAINE"><link target="#a #b"/></annotationGrp></TEI>""",
    "conte.xml": """<TEI xmlns:txm="urn:txm"><s><w xml:id="w1"><txm:form>La</txm:form>
<txm:ana>le</txm:ana></w><w xml:id="w2"><txm:form>fée</txm:form></w></s>
<s><w xml:id="w3"><txm:form>Elle</txm:form></w></s></TEI>""",
}

_AC = (
    '<?xml version="1.0" encoding="ISO-8859-1"?></Turn><Turn speaker="a">le musée<Sync time="1"/>'
    'euh A&amp;B</Turn><Turn speaker="a b"><Who nb="1"/>il ferme<Who nb="2"/>il pleut</Turn>'
)


def _unit(name, kind, words, features="", skip=0):
    start = _AC.index(words, skip)
    return (
        f'<unit id="{name}"><characterisation><type>{kind}</type><featureSet>{features}'
        f'</featureSet></characterisation><positioning><end><singlePosition index="'
        f'{start + len(words)}"/></end><start><singlePosition index="{start}"/></start>'
        "</positioning></unit>\n"
    )


def _group(tag, name, kind, part, *ids):
    parts = "".join(f'<{part} id="{each}"/>' for each in ids)
    characterisation = f"<characterisation><type>{kind}</type></characterisation>"
    return f'<{tag} id="{name}">{characterisation}<positioning>{parts}</positioning></{tag}>\n'


GLOZZ = {
    "aa_fichiers/visite.aa": "<annotations>\n"
    + _unit("u1", "N", "le mus", '<feature name="GENRE">M</feature>')
    + _unit("u2", "NULL", "A&amp;B")
    + _unit("u3", "PR", "il ", skip=99)
    + _unit("u4", "PR", "il ", '<feature name="DEF">EXPL</feature>', skip=_AC.index("ferme"))
    + _group("schema", "s1", "default", "embedded-unit", "u2", "u1")
    + _group("relation", "r1", "ANAPHORE", "term", "u3", "s1")
    + _group("relation", "r2", "ASSOC", "term", "u3", "u1")
    + _group("relation", "r3", "DIRECTE", "term", "u1", "gone")
    + "</annotations>",
    "ac_fichiers/visite.ac": _AC,
}
GLOZZ_CHAINS = [["le musée A&B", "il"], ["le musée"]]

_WORDS = ["It", "rains", "a", "wet", "bike", "it"]
MMAX2 = {
    "bike.mmax": "<mmax_project><words>bike_words.xml</words></mmax_project>",
    "common_paths.xml": "<common_paths><basedata_path>Basedata\\</basedata_path><markable_path>"
    'markables\\</markable_path><level name="coref">$_coref_level.xml</level></common_paths>',
    "Basedata/bike_words.xml": "<words>"
    + "".join(f'<word id="word_{n}">{word}</word>' for n, word in enumerate(_WORDS, 1))
    + "</words>",
    "markables/bike_sentence_level.xml": '<markables><markable span="word_1..word_2"/></markables>',
    "markables/bike_coref_level.xml": """<markables xmlns="www.eml.org/NameSpaces/coref">
<markable span="word_6" reference="old" coref_set="set_1"/>
<markable span="word_3,word_5" min_ids="word_5" number="sing" reference="new" coref_set="set_1"/>
<markable span="word_1" reference="non_referring" non_ref_type="expletive" coref_set="set_1"/>
<markable span="word_2" coref_set="empty"/><markable span="word_4" coref_set="empty"/>
</markables>""",
}

MASXML = {
    "tower-game.xml": """<gnomedoc><s><ne id="n1" AAnum="sing"><W>The</W><W>tower</W></ne><W>is</W>
<ne id="n2"><W>a</W><W>ruin</W></ne></s><s><ne id="n3"><W>it</W></ne><ne id="n4"><W>now</W></ne>
<ne id="n5"><W>both</W></ne></s>
<PDante id="n1"><anchor favoured="y" mode="e" type="DN" user_id="e99"/>
<anchor type="DN" user_id="MPA"/></PDante>
<PDante id="n2"><anchor favoured="y" mode="e" type="PR" ante="n1" user_id="e99"/></PDante>
<PDante id="n3"><anchor favoured="y" mode="e" type="DO" ante="n1" user_id="e99"/>
<anchor favoured="y" mode="e" type="NR" user_id="e99"/><anchor type="DN" user_id="MPA"/></PDante>
<PDante id="n4" visibility="hidden"><anchor type="DN" user_id="MPA"/></PDante>
<PDante id="n5"><anchor favoured="y" mode="e" type="DO" ante="n1 n3" user_id="e99"/></PDante>
</gnomedoc>"""
}

SACR = {
    "ida.sacr": '#title:demo\n#speaker:Bo\n{ida:gender="f",role=driver Ida} parked {van {ida her} '
    'van}s.\n\n{x:nonref="expletive" It} rains on \\{{van it}\\}.\n#COLOR:ida=red\n'
}
