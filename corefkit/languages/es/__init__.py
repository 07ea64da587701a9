"""Spanish: its pronouns, titles and noun phrases."""

from corefkit.languages.language import Language
from corefkit.languages.lists import lexicon, word_set
from corefkit.languages.people import People
from corefkit.languages.phrases import Phrases

_PHRASES = Phrases(
    word_set(
        "el la los las lo un una unos unas a al de del en con por para este esta estos estas ese "
        "esa esos esas aquel aquella mi mis tu tus su sus nuestro nuestra nuestros nuestras todo "
        "toda todos todas otro otra otros otras cada algún alguna algunos algunas ningún ninguna "
        "varios varias muchos muchas ambos ambas cualquier mismo misma propio propia gran grandes "
        "buen buena nuevo nueva nuevos nuevas primer primera primeros segundo segunda último "
        "última últimos últimas próximo próxima pasado pasada actual principal principales mayor "
        "mejor único única ex más muy dos tres cuatro cinco seis siete ocho nueve diez"
    ),
    word_set("de del que y o"),
    is_head_first=True,
)
_MR, _MRS = "señor don sr rey príncipe tío", "señora señorita doña sra srta reina princesa tía"
_PRONOUNS = lexicon(
    I="yo me mí mi mis conmigo", we="nosotros nosotras nos nuestro nuestra nuestros nuestras",
    you="tú te ti tu tus contigo usted ustedes vos vosotros vosotras os",
    third="él ella ellos ellas lo la los las le les", possessive="su sus", reflexive="se sí",
    relative="que quien quienes donde cuyo cuya cuyos cuyas", other="esto eso ello éste ésta",
)  # fmt: skip

SPANISH = Language(
    name="Spanish",
    other_names=word_set("spanish spa español"),
    phrases=_PHRASES,
    head=_PHRASES.quick_head,
    pronoun_kinds=_PRONOUNS,
    numberless_pronouns=_PRONOUNS.keys(),
    definiteness=lexicon(
        indefinite="un una unos unas", definite="el la los las al del mi mis tu tus su sus",
        demonstrative="este esta estos estas ese esa esos esas aquel aquella",
    ),
    gender=lexicon(
        masculine=f"él ellos lo el los un {_MR}", feminine=f"ella ellas la las una {_MRS}"
    ),
    number=lexicon(singular="él ella lo la le el un una", plural="ellos ellas los las les"),
    people=People.titled(_MR, _MRS, "doctor doctora", conjunctions="y o"),
)  # fmt: skip
