"""The words that negate those after them. They are part of the stored format.

The list says only where a negation starts. What a negated word means is learned, as for any term.
"""

from itertools import count

import numpy as np

from worker.model.compiled import part
from worker.model.words import hash_of

SCOPE_WORDS = 4  # unless the clause ends sooner

NEGATORS = {
    "English": "not no never nothing none neither nor without hardly barely cannot "
    "t dont doesnt didnt isnt wasnt cant wont",  # t is the last word of "don't"
    "German": "nicht nichts nie kein keine keinen keinem keiner ohne kaum",
    "Dutch": "niet geen nooit zonder",
    "Danish, Norwegian, Swedish": "ikke inte",
    "French": "ne pas jamais rien aucun aucune sans",
    "Spanish": "no ni nunca nada sin tampoco",
    "Portuguese": "não nao nem nunca sem",
    "Italian": "non mai senza niente",
    "Polish": "nie bez",
    "Russian, Ukrainian": "не ни нет без",
    "Arabic": "لا لم لن ليس",
    "Indonesian": "tidak bukan",
    "Vietnamese": "không",
    "Chinese": "不 没 沒",
}

_HASHES = {hash_of(word) for words in NEGATORS.values() for word in words.split()}
# A table in which each of them has a cell of its own
_CELLS = next(n for n in count(1024) if len({h % n for h in _HASHES}) == len(_HASHES))
_TABLE = np.zeros(_CELLS, np.uint64)
_TABLE[[h % _CELLS for h in _HASHES]] = list(_HASHES)


@part
def negates(word: np.uint64) -> bool:
    return bool(_TABLE[word % np.uint64(_CELLS)] == word)
