"""Words in column names. They decide only what the values leave ambiguous."""


def _build_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


CLASS_WORDS = _build_word_set("class label type category species digit cluster group kind code")
QUANTITY_WORDS = _build_word_set(
    "count number num n total rating score quality stars age years months weeks days hours visits children "
    "rooms price"
)
ENTITY_WORDS = _build_word_set(
    "firm company patient person subject participant respondent individual user customer client household "
    "student pupil employee worker player speaker entity"
)
TIME_WORDS = _build_word_set(
    "year yr jahr date datum time timestamp period quarter month week day wave step round epoch"
)
CYCLE_WORDS = _build_word_set("hour day weekday week month quarter")
