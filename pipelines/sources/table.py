"""Where each source comes from, and on what terms."""

from typing import NamedTuple


class Source(NamedTuple):
    repository: str  # on GitHub
    commit: str
    files: str  # patterns from the repository's root, with spaces between them
    licence: str
    credit: str


_OANC = "free for any use", "the Open American National Corpus, anc.org"
_OANC_TECHNICAL = "ucsd-cse15l-f22/docsearch", "199942693961d3b467c35b581639ffd610680932"
_OANC_WRITTEN = "ucsd-cse15l-w23/skill-demo1-data", "590801d0eef26c9d333c066e7a2b3cc31e985e3a"
_WIKIPEDIA = "CC BY-SA 3.0", "Wikipedia's contributors"
_ELTEC = "public domain", "ELTeC, by the COST Action Distant Reading"
_XQUAD = "google-deepmind/xquad", "7d30520c717524000f0d9d2f9c10a069acd9d285"
_XQUAD_TERMS = "CC BY-SA 4.0", "Wikipedia's contributors, from XQuAD (Artetxe et al. 2020)"
_GUIDES = "github/opensource.guide", "ebc9678e39b55ff5e5c8801d1960904692188e90"
_GUIDES_TERMS = "CC BY 4.0", "the authors of github.com/github/opensource.guide"

SOURCES = {
    "craft": Source(
        "UCDenver-ccp/CRAFT", "2abe82b8bb8089448b84937d5f61d8c218011322",
        "articles/txt/*.txt articles/txt/*.copyright coreference-annotation/knowtator-2/*.xml",
        "CC BY 3.0; the articles are open access", "Cohen et al. 2017, and the articles' authors",
    ),
    "winogrande": Source(
        "zhang-edward/WinoGrande", "ea61adace986f13f152757273a9b0840887efe65",
        "data/train_l.jsonl", "CC BY", "Sakaguchi et al. 2019",
    ),
    "novels": Source(
        "dbamman/litbank", "3e50db0ffc033d7ccbb94f4d88f6b99210328ed8",
        "original/*.txt", "public domain in the United States", "Project Gutenberg, from LitBank",
    ),
    "quotations": Source(
        "dbamman/litbank", "3e50db0ffc033d7ccbb94f4d88f6b99210328ed8",
        "quotations/tsv/*.ann coref/tsv/*.ann", "CC BY 4.0", "LitBank; Sims and Bamman 2020",
    ),
    "scifi_gutenberg": Source(
        "nyu-mll/SQuALITY", "dc08d4f574639d773bc64ef3ab3527043108fb4e", "data/v1-3/html/*.jsonl",
        "Project Gutenberg License", "Project Gutenberg, from SQuALITY",
    ),
    "oanc_911": Source(*_OANC_TECHNICAL, "technical/911report/*.txt", *_OANC),
    "oanc_gov": Source(*_OANC_TECHNICAL, "technical/government/*/*.txt", *_OANC),
    "oanc_plos": Source(*_OANC_TECHNICAL, "technical/plos/*.txt", *_OANC),
    "oanc_nonfiction": Source(*_OANC_WRITTEN, "written_2/non-fiction/OUP/*/*.txt", *_OANC),
    "oanc_travel": Source(*_OANC_WRITTEN, "written_2/travel_guides/*/*.txt", *_OANC),
    "masc": Source(
        "nltk/nltk_data", "5db857e6f7df11eabb5e5665836db9ec8df07e28",
        "packages/corpora/masc_tagged.zip",
        "free for linguistic education, research and development, commercial or not",
        "MASC, by Nancy Ide and the American National Corpus",
    ),
    "wikipedia_dump": Source(
        "piskvorky/gensim", "37f90ec121eb7cd401448a947e80953e0c53ccdc",
        "gensim/test/test_data/enwiki-latest-pages-articles1.*.bz2", *_WIKIPEDIA,
    ),
    "wikipedia_topics": Source(
        "21han/nlp_qa_project", "92e848712c0c2eb2b531e8ff125ce9b025766634",
        "data/set?/*.txt", *_WIKIPEDIA,
    ),
    "wikitext": Source(
        "Tylogi/TyloQuant", "7989d038b13ca737da11a95fb90e77ae059f33c0",
        "data/wikitext-2-raw/wiki.test.raw",
        "CC BY-SA 3.0", "Wikipedia's contributors, from WikiText-2 (Merity et al. 2016)",
    ),
    "openstax_history": Source(
        "philschatz/us-history-book", "635ed5914eb2ea3768169b88e1119587cb037e82",
        "contents/*.md", "CC BY 3.0", "OpenStax College, U.S. History",
    ),
    "openstax_sociology": Source(
        "philschatz/sociology-book", "8f29e07cc2aac36da685b3e805dc3da0e15beb41",
        "contents/m5*.md", "CC BY 3.0", "OpenStax College, Introduction to Sociology 2e",
    ),
    "african_storybook": Source(
        "global-asp/asp-source", "99e022369a980bd52bce8c6f86d5f24e9a4ada9d",
        "en/0*.md", "CC BY", "the African Storybook's authors, named in each story",
    ),
    "pratham_books": Source(
        "global-asp/pb-source", "9ea530dfb0011dd1cbaf42e6ffe74aa3ef5733ed",
        "en/0*.md", "CC BY 4.0 or public domain", "Pratham Books' authors, named in each story",
    ),
    "casino_chat": Source(
        "kushalchawla/CaSiNo", "2f6ed4a6a55110152a7699fbaa8150d6036314be",
        "data/split/casino_train.json", "CC BY 4.0", "CaSiNo, by Chawla et al. 2021",
    ),
    "rust_book": Source(
        "rust-lang/book", "917544888a55e4da7109bdba8c88c893c0da70f4",
        "src/ch*.md", "MIT or Apache-2.0", "The Rust Project Developers",
    ),
    "opensource_guide": Source(*_GUIDES, "_articles/*.md", *_GUIDES_TERMS),
    **{
        f"guide_{code}": Source(*_GUIDES, f"_articles/{code}/*.md", *_GUIDES_TERMS)
        for code in ("de", "es", "fr", "nl")
    },
    "xquad_de": Source(*_XQUAD, "xquad.de.json", *_XQUAD_TERMS),
    "xquad_es": Source(*_XQUAD, "xquad.es.json", *_XQUAD_TERMS),
    "piaf": Source(
        "etalab-ia/piaf-code", "86948a73b26498948e70ad92e4b9b0231eac81f7", "piaf-v1.0.json",
        "CC BY-SA 3.0", "Wikipedia's contributors, from PIAF (Keraron et al. 2020)",
    ),
    "paris_stories": Source(
        "UniversalDependencies/UD_French-ParisStories", "c549ab63a3ac2af92ad9e87fff2b4f45742f2d42",
        "fr_parisstories-ud-*.conllu", "CC BY-SA 4.0", "ParisStories, by Gerdes, Kahane, Mahamdi",
    ),
    # None of these is among Democrat's dev and test texts.
    "novels_fr": Source(
        "COST-ELTeC/ELTeC-fra", "83f0a43fdb967cd1db646027a1a237307e4924a1",
        "level1/FRA0[3567]*.xml", *_ELTEC,
    ),
    "novels_de": Source(
        "COST-ELTeC/ELTeC-deu", "d1eed488bd579ee95151b1a291a0056a90c36fa4",
        "level1/DEU0[0135]*.xml", *_ELTEC,
    ),
    "novels_es": Source(
        "COST-ELTeC/ELTeC-spa", "83e2a22d5ef66f96e59f47f7ef810358c4236322",
        "level1/SPA4*.xml", *_ELTEC,
    ),
    "novels_no": Source(
        "COST-ELTeC/ELTeC-nor", "78bf7c179d863908be2f932a89b0e793cb4d6f03",
        "level1/NOR000*.xml", *_ELTEC,
    ),
    # The rest of the books whose openings are in OpenBoek's training split.
    "novels_nl": Source(
        "andreasvc/openboek", "23f79692e336e073792cdf870341643c71335f4c",
        "original/Conan*.txt original/Hugo*.txt original/Multatuli*.txt original/Verne*.txt",
        "CC BY 4.0", "Project Gutenberg, from OpenBoek",
    ),
}  # fmt: skip

CREDITS = {name: (source.licence, source.credit) for name, source in SOURCES.items()}
