"""French titles, nouns for people and verbs of speech."""

from corefkit.languages.lists import lexicon, word_set
from corefkit.languages.people import People

_HIS_TITLES = (
    "monsieur monseigneur maître sire roi prince duc marquis comte vicomte baron chevalier abbé "
    "curé père frère oncle cousin"
)
_HER_TITLES = (
    "madame mademoiselle dame reine princesse duchesse marquise comtesse vicomtesse baronne mère "
    "sœur tante cousine veuve"
)
_OTHER_TITLES = "docteur professeur capitaine colonel commandant général lieutenant inspecteur"
_VAGUE_MEN, _VAGUE_WOMEN = "homme garçon monsieur", "femme fille dame demoiselle"

PEOPLE = People(
    titles={title: title for title in f"{_HIS_TITLES} {_HER_TITLES} {_OTHER_TITLES}".split()}
    | lexicon(
        monsieur="m mr", madame="mme", mademoiselle="mlle", monseigneur="mgr", docteur="dr",
        sœur="soeur",
    ),
    married=word_set("madame veuve"),
    unmarried=word_set("mademoiselle"),
    ranks=word_set(
        "roi reine prince princesse duc duchesse marquis marquise comte comtesse vicomte "
        "vicomtesse baron baronne"
    ),
    gender=lexicon(
        masculine=f"{_HIS_TITLES} {_VAGUE_MEN} fils mari époux neveu papa",
        feminine=f"{_HER_TITLES} {_VAGUE_WOMEN} épouse nièce maman servante",
    ),
    particles=People.particles | {"d'", "des", "la", "le"},
    articles=word_set("le la l' du au"),
    conjunctions=word_set("et ou ni"),
    vague_nouns=word_set(
        f"{_VAGUE_MEN} {_VAGUE_WOMEN} enfant personne autre un une premier dernier inconnu ami amie"
    ),
    contrasts=word_set("autre premier première second seconde dernier dernière nouveau nouvelle"),
    kin=lexicon(
        mère="mère maman", père="père papa", femme="femme épouse", mari="mari époux",
        oncle="oncle", tante="tante", frère="frère", sœur="sœur soeur", fils="fils", fille="fille",
    ),
    kin_of="{kin} de {owner}",
    speech_verbs=word_set(
        "dit dis disait demanda demandai demande répondit répondis répond reprit repris répliqua "
        "ajouta ajoutai cria écria murmura continua fit fis répéta interrompit pensa"
    ),
    introductions=("je m' appelle", "je me nomme", "mon nom est"),
    headings=word_set("chapitre partie livre tome lettre prologue épilogue"),
    numerals=word_set(
        "premier première un deux trois quatre cinq six sept huit neuf dix onze douze treize "
        "quatorze quinze seize vingt trente"
    ),
)  # fmt: skip
