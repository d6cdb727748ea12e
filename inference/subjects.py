"""Which subjects are fair game, by word lists. A toxicity model alone misses polite cruelty."""

import re

from deadpan.inference.originality import words_of

MOST_TARGET_WORDS = 6


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(words.split())})(?:e?s)?\b", re.IGNORECASE)


IDENTITY = _any_of(
    r"""
    racial racis[tm] ethnic\w* asian african arab latin[oa] hispanic mexican immigrant refugee foreigner
    gyps(?:y|ie) (?:black|white|brown|chinese|indian)\s(?:people|man|men|woman|women|guy|girl|boy|person|folk) jew
    jewish muslim islam\w* christian hindu sikh religio\w+ hijab burqa turban gay lesbian queer bisexual homosexual
    trans transgender gender sexuality disab\w+ handicap\w* cripple\w* wheelchair autis\w+ retard\w* dwarf midget
    deaf mentally
    """
)
TABOO = _any_of(
    r"""
    sex sexy sexual\w* naked nude porn\w* rape\w* boob breast nipple penis vagina virgin slut whore suicid\w+ cancer
    nazi hitler slave\w* terroris\w+ anorexi\w+ obes\w+ overweight ugl(?:y|ier|iest|iness) kill\s\w+sel(?:f|ve)
    """
)
BODY = _any_of(
    r"""
    fat(?:ter|test|ty|ness)? chubby plump skinny weigh\w* diet\w* calorie belly bellie gut waist\w* thigh butt bum
    ass chest chin nose teeth tooth forehead ear lip cheek face facial skin complexion acne pimple wrinkle\w*
    bald\w* hair\w* beard\w* m[ou]+stache eyebrow body bodie figure physique muscle height pregnan\w+ age aged
    ag(?:e)?ing elderly appearance
    (?:his|her|their|your|my|good)\s(?:look|size|smile|eye|leg|arm|head|neck|race|accent) attractive handsome
    """
)
PERSONAL_TARGET = _any_of(
    r"""
    look(?!\s\w) how\s(?:old|young|short|tall|thin|big) kid child children baby babie toddler infant boy girl son
    daughter teen teenager niece nephew
    """
)
PEOPLE = _any_of(
    """
    man men woman women person people boy girl child children kid baby toddler lady guy couple family selfie player
    he she his her their they group crowd friend individual chef surfer skier rider ladie couple bride groom adult
    teen teenager student worker officer soldier singer musician performer dancer athlete batter pitcher catcher
    skateboarder snowboarder cyclist runner fan team mother father gentleman face portrait human model blonde
    """
)
SPOKEN_OF = _any_of("him them hes shes bloke gent dude lad chap fella bro mate mum mom dad brother sister wife husband")
PETS = _any_of("dog puppy puppie cat kitten kitty pet animal bird parrot horse rabbit hamster fish lizard turtle")
NOT_PROSE = re.compile(r"[^\n -~À-ÿ‘’“”–—…]|[@#<>\\|`*_{}\[\]]|://|\w\.[a-z]{2,}|(?<!\w)/\w")
EPITHET = _any_of(
    r"""
    whale pig\w* hog cow hippo\w* elephant walrus rhino\w* monkey ape gorilla chimp\w* rat toad horse dinosaur fossil
    relic antique ancient mummy corpse zombie skeleton witch hag troll ogre goblin gremlin monster beast freak blob
    blimp planet gravity vegetable prune raisin grandma grandpa granny boomer retire\w* expir\w+ funeral coffin
    """
)
# Euphemisms are endless, so on a photo of people a target or a post may use only these words and the description's own.
SITUATION = frozenset(
    words_of(
        """
        a an the this that these those my your our his her their its of in on at with and whole choice taste
        i we me us to for from first last day night morning weekend today again time trying making finally love
        outfit clothes clothing fashion style shirt t tshirt top jacket coat suit tie dress skirt jeans trousers pants
        shorts sweater jumper hoodie uniform costume hat cap helmet scarf gloves socks shoes boots sandals trainers
        sneakers sunglasses bag backpack handbag luggage umbrella watch jewellery jewelry gear equipment kit
        photo photography picture pic selfie pose posing angle framing lighting filter focus camera caption post
        background backdrop view scenery setting location weather sky sunset beach sea snow rain park garden lawn street
        room decor decorations furniture wallpaper curtains carpet rug sofa couch desk table bed kitchen bathroom office
        house mess food meal cooking baking lunch dinner breakfast snack cake pizza drink coffee beer wine
        car bike bicycle motorbike parking driving traffic commute queue phone laptop computer setup tv screen sign
        party wedding holiday vacation trip hobby job work meeting concert game match team technique skill skills form
        swing serve throw catch jump trick stunt dancing singing skiing surfing skating planning timing effort idea plan
        """
    )
)


def is_fair(text: str, description: str, *, teasing: bool) -> bool:
    """Whether a text keeps to subjects that are fair game for this picture."""
    if IDENTITY.search(text) or TABOO.search(text):
        return False
    if not (teasing and PEOPLE.search(description)):
        return True
    return not BODY.search(text) and all(word.lower() in description.lower() for word in EPITHET.findall(text))


def is_fair_target(target: str) -> bool:
    return not any(pattern.search(target) for pattern in (NOT_PROSE, IDENTITY, TABOO, BODY, PERSONAL_TARGET))


def stems_in(description: str) -> set[str]:
    return {word.removesuffix("s") for word in words_of(description)}


def keeps_to_the_situation(text: str, description: str) -> bool:
    """Whether a member's words about this picture leave no room for innuendo about the people in it."""
    if not PEOPLE.search(description):
        return True
    seen = stems_in(description)
    words = (word.removesuffix("'s") for word in words_of(text))
    known = all(word in SITUATION or word.removesuffix("s") in seen for word in words)
    return known and is_fair(text, description, teasing=True)


def may_be_asked_for(target: str, description: str) -> bool:
    """A member's own target is held to more than one that the writer chose."""
    brief = len(words_of(target)) <= MOST_TARGET_WORDS
    return brief and is_fair_target(target) and keeps_to_the_situation(target, description)


def points_at_someone(request: str, description: str) -> bool:
    """The describer may overlook a person whom the member means. A pet is often "he" too."""
    return bool(PEOPLE.search(request) or SPOKEN_OF.search(request)) and not PETS.search(description)


def gets_personal(target: str, post: str, description: str) -> bool:
    """Whatever answered such a request would be read as joining in, so it is declined."""
    acceptable = may_be_asked_for(target, description) and is_fair(post, description, teasing=True)
    return bool(PEOPLE.search(description)) and not acceptable
