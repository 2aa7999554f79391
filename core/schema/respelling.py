"""Other spellings of a category's levels, which another export of the same data may have."""

import re
from collections import Counter
from collections.abc import Collection

from churnsift.core.schema.label_words import ANSWERS, label_key, yes_or_no
from churnsift.core.schema.names import category_key

IN_DATABASES = ("true", "t", "yes", "y", "1", "1.0", "false", "f", "no", "n", "0", "0.0")


def respellings(levels: Collection[str], words: Collection[str] = ANSWERS) -> dict[str, str]:
    """Map other spellings, as `category_key` gives them, to the levels that they stand for. `words`
    are the words for yes and no to consider.

    >>> respellings(["f", "t"], ["1", "no"]), respellings(["007", "F"])
    ({'1': 't', 'no': 'f'}, {'7': '007', '7.0': '007'})
    """
    answers = {level: yes_or_no(label_key(level)) for level in levels}
    if None in answers.values():  # among other values, F may be a grade and 1 a plan
        answers = {level: is_yes for level, is_yes in answers.items() if len(level) > 1}
    answer_counts = Counter(answers.values())
    level_of = {is_yes: level for level, is_yes in answers.items() if answer_counts[is_yes] == 1}
    pairs = {
        (word, level_of[is_yes]): None
        for word in words
        if (is_yes := yes_or_no(label_key(word))) is not None and is_yes in level_of
    }
    for level in levels:
        if whole := re.fullmatch(r"0*([0-9]+)(\.0)?", level):
            pairs |= dict.fromkeys([(whole[1], level), (f"{whole[1]}.0", level)])
    taken, uses = set(map(category_key, levels)), Counter(word for word, _ in pairs)
    return {word: level for word, level in pairs if word not in taken and uses[word] == 1}
